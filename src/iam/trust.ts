import { splitWorkloadKey, type WorkloadKey } from "../model/address.ts";
import { hasWildcard } from "../model/glob.ts";
import { isJsonObject, type JsonObject } from "../model/json.ts";
import { admits, conditionsOf, principalsOf } from "./evaluate.ts";

export const AUDIENCE = "sts.amazonaws.com";
export const PODS_SERVICE = "pods.eks.amazonaws.com";
export const WEB_IDENTITY = "sts:AssumeRoleWithWebIdentity";

export function subjectOf(key: WorkloadKey): string {
  const { namespace, name } = splitWorkloadKey(key);
  return `system:serviceaccount:${namespace}:${name}`;
}

export function issuerOf(providerArn: string): string {
  return providerArn.slice(providerArn.indexOf("/") + 1);
}

export function podIdentityStatement(): JsonObject {
  return {
    Effect: "Allow",
    Action: ["sts:AssumeRole", "sts:TagSession"],
    Principal: { Service: PODS_SERVICE },
  };
}

/** With no subjects, every ServiceAccount of the cluster is trusted. */
export function irsaStatement(
  providerArn: string,
  subjects: string[],
  match: "exact" | "pattern",
): JsonObject {
  const issuer = issuerOf(providerArn);
  const audience = { [`${issuer}:aud`]: AUDIENCE };
  const subject: JsonObject = {};
  if (subjects[0] !== undefined) subject[`${issuer}:sub`] = subjects.length === 1 ? subjects[0] : subjects;
  const exact = { StringEquals: { ...audience, ...subject } };
  return {
    Effect: "Allow",
    Action: [WEB_IDENTITY],
    Principal: { Federated: providerArn },
    Condition: match === "exact" ? exact : { StringEquals: audience, StringLike: subject },
  };
}

export function admitsIrsa(
  trust: JsonObject[],
  providerArn: string,
  key: WorkloadKey,
  audience: string = AUDIENCE,
): boolean {
  const issuer = issuerOf(providerArn).toLowerCase();
  const context = { [`${issuer}:sub`]: subjectOf(key), [`${issuer}:aud`]: audience };
  return admits(trust, { principalType: "Federated", principal: providerArn, action: WEB_IDENTITY, context });
}

/** The actions that pod identity needs for this ServiceAccount and that the trust does not allow. */
export function missingPodActions(
  trust: JsonObject[],
  cluster: { name: string; arn: string; account: string },
  key: WorkloadKey,
  sessionTags: boolean = true,
): string[] {
  const { namespace, name } = splitWorkloadKey(key);
  const context = {
    "aws:requesttag/kubernetes-namespace": namespace,
    "aws:requesttag/kubernetes-service-account": name,
    "aws:requesttag/eks-cluster-name": cluster.name,
    "aws:requesttag/eks-cluster-arn": cluster.arn,
    "aws:sourceaccount": cluster.account,
  };
  const actions = sessionTags ? ["sts:AssumeRole", "sts:TagSession"] : ["sts:AssumeRole"];
  return actions.filter(
    (action) => !admits(trust, { principalType: "Service", principal: PODS_SERVICE, action, context }),
  );
}

export function trustsPods(statement: JsonObject): boolean {
  return statement.Effect === "Allow" && principalsOf(statement, "Service").includes(PODS_SERVICE);
}

export function trustsProvider(statement: JsonObject, providerArn: string): boolean {
  return statement.Effect === "Allow" && principalsOf(statement, "Federated").includes(providerArn);
}

/** The subjects, or patterns of subjects, to which a statement is limited. */
export function subjectsIn(statement: JsonObject): string[] {
  return conditionsOf(statement)
    .filter((test) => test.key.endsWith(":sub") && !test.operator.includes("Not"))
    .flatMap((test) => test.values);
}

export function namesSubject(trust: JsonObject[], providerArn: string, key: WorkloadKey): boolean {
  return trust.some((item) => trustsProvider(item, providerArn) && subjectsIn(item).includes(subjectOf(key)));
}

/** Takes these ServiceAccounts out of this provider's trust. Patterns and other providers' trust stay. */
export function withoutSubjects(trust: JsonObject[], providerArn: string, keys: WorkloadKey[]): JsonObject[] {
  const leaving = new Set(keys.map(subjectOf).filter((subject) => !hasWildcard(subject)));
  const subjectKey = `${issuerOf(providerArn)}:sub`.toLowerCase();
  return trust.flatMap((statement) => {
    if (!trustsProvider(statement, providerArn)) return [statement];
    const edited = structuredClone(statement);
    for (const { operator, key, values } of conditionsOf(statement)) {
      if (key.toLowerCase() !== subjectKey || operator.includes("Not")) continue;
      const staying = values.filter((value) => !leaving.has(value));
      // Without its last subject the statement would trust every pod, so the provider goes instead.
      if (staying.length === 0) return withoutProvider(statement, providerArn);
      const tests = isJsonObject(edited.Condition) ? edited.Condition[operator] : undefined;
      if (staying.length < values.length && isJsonObject(tests)) tests[key] = staying;
    }
    return [edited];
  });
}

/** One statement can serve several clusters, by conditions that apply only to their own tokens. */
function withoutProvider(statement: JsonObject, providerArn: string): JsonObject[] {
  const principals = isJsonObject(statement.Principal) ? { ...statement.Principal } : {};
  const others = principalsOf(statement, "Federated").filter((arn) => arn !== providerArn);
  if (others.length > 0) principals.Federated = others;
  else delete principals.Federated;
  return Object.keys(principals).length > 0 ? [{ ...statement, Principal: principals }] : [];
}
