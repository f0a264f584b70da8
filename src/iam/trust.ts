import { splitWorkloadKey, type WorkloadKey } from "../model/address.ts";
import { hasWildcard } from "../model/glob.ts";
import { isJsonObject, type JsonObject } from "../model/json.ts";
import { evaluate, type Request, strictest, type Verdict } from "./evaluate.ts";
import {
  irsaRequest,
  issuerOf,
  PODS_SERVICE,
  type Pod,
  podIdentityRequests,
  WEB_IDENTITY,
} from "./requests.ts";
import { conditionsOf, principalsOf } from "./statement.ts";

export { issuerOf, PODS_SERVICE, WEB_IDENTITY };

export const AUDIENCE = "sts.amazonaws.com";

export function subjectOf(key: WorkloadKey): string {
  const { namespace, name } = splitWorkloadKey(key);
  return `system:serviceaccount:${namespace}:${name}`;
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
  tokenAudience: string = AUDIENCE,
): JsonObject {
  const issuer = issuerOf(providerArn);
  const audience = { [`${issuer}:aud`]: tokenAudience };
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

/** The verdict on requests that all have to be allowed. */
export interface AssumeVerdict extends Verdict {
  actions: string[];
  /** Those of the actions that are certainly refused. */
  refused: string[];
}

export function judgeEach(requests: Request[], judge: (request: Request) => Verdict): AssumeVerdict {
  const verdicts = requests.map(judge);
  const actions = requests.map(({ action }) => action);
  const refused = actions.filter((_action, index) => verdicts[index]?.decision === "deny");
  return { ...strictest(verdicts), actions, refused };
}

export function judgeTrust(trust: JsonObject[], requests: Request[]): AssumeVerdict {
  return judgeEach(requests, (request) => evaluate([{ type: "trust", statements: trust }], request));
}

export function judgeSubject(
  trust: JsonObject[],
  providerArn: string,
  subject: string,
  audience: string = AUDIENCE,
): AssumeVerdict {
  return judgeTrust(trust, [irsaRequest(providerArn, subject, audience)]);
}

/** False only for a certain refusal. Where a doubt matters, ask `judgeSubject`. */
export function admitsIrsa(
  trust: JsonObject[],
  providerArn: string,
  key: WorkloadKey,
  audience: string = AUDIENCE,
): boolean {
  return judgeSubject(trust, providerArn, subjectOf(key), audience).decision !== "deny";
}

/** The actions that pod identity needs for this ServiceAccount and that the trust certainly refuses. */
export function missingPodActions(
  trust: JsonObject[],
  cluster: Pod["cluster"],
  key: WorkloadKey,
  sessionTags: boolean = true,
): string[] {
  return judgeTrust(trust, podIdentityRequests({ cluster, key, sessionTags })).refused;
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
