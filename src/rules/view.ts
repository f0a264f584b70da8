/* A gain, as a rule sees it. */
import { rulesOf } from "../access/kubernetes/grants.ts";
import { findResourceType } from "../access/kubernetes/resources.ts";
import { allowsSome } from "../access/kubernetes/rules.ts";
import { awsGrantAllows, awsGrantMayAllowSome } from "../access/workload/risks.ts";
import { ANYONE } from "../access/workload/subjects.ts";
import { whyKeptByEks } from "../kinds/cluster/kept-by-eks.ts";
import type { LiveCluster } from "../kinds/cluster/live.ts";
import { accessPolicy, MASTERS_GROUP } from "../model/access.ts";
import { accountOf } from "../model/arn.ts";
import type { AwsGrant } from "../model/aws-grant.ts";
import { hasWildcard } from "../model/glob.ts";
import type { GrantChange, KubernetesGrant } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet } from "../model/json.ts";
import type { GrantView } from "../model/rules.ts";
import { attemptOr, type Snapshot } from "../model/snapshot.ts";
import type { JudgedGain } from "./boundary-changes.ts";

type GainFields = Omit<GrantView, "address" | "file" | "tags">;

/** To sign in, or to be in a group, gives nothing by itself: the bindings are gains of their own. */
function givesNothing({ grant }: GrantChange): boolean {
  return grant.kind === "kubernetes" && ["sign-in", "identity"].includes(grant.source.type);
}

/** EKS itself lets in the role of a live node group or Fargate profile, and no file chooses that role. */
function letsNodesJoin({ subject, grant }: GrantChange, snapshot: Snapshot): boolean {
  const isNode = grant.kind === "kubernetes" && grant.source.type === "node";
  return isNode && attemptOr(() => whyKeptByEks(subject, snapshot), undefined) !== undefined;
}

/** The gains that rules are asked about. A bare sign-in is among them only where it alone shows a risk. */
export function gainsToJudge(changes: JudgedGain[], snapshot: Snapshot): JudgedGain[] {
  const gains = changes.filter((change) => change.direction === "gains" && !letsNodesJoin(change, snapshot));
  return [...groupBy(gains, ({ subject }) => subject).values()].flatMap((ofSubject) => {
    const real = ofSubject.filter((gain) => !givesNothing(gain));
    return real.length > 0 ? real : ofSubject.filter(({ risks }) => risks.length > 0).slice(0, 1);
  });
}

export function viewOf({ subject, grant, risks }: GrantChange, cluster: LiveCluster): GainFields {
  const names = grant.kind === "aws" ? [subject, grant.role, grant.through] : [subject];
  return {
    subject,
    kind: grant.kind,
    namespace: grant.namespace ?? "",
    risks,
    accounts: sortedSet(names.map((name) => accountIn(name) ?? cluster.account)),
    unknown: grant.unknown !== undefined,
    cluster: cluster.name,
    account: cluster.account,
    ...(grant.kind === "aws" ? inAws(grant) : inKubernetes(grant, cluster)),
  };
}

function accountIn(name: AwsGrant["role"]): string | undefined {
  if (typeof name !== "string") return undefined;
  return name === ANYONE ? "*" : accountOf(name);
}

type KindFields = Pick<GrantView, "policies" | "boundary" | "role" | "allows">;

function inAws(grant: AwsGrant): KindFields {
  const { policy, boundary = "", role = "" } = grant;
  return {
    policies: policy === undefined ? [] : [policy],
    boundary,
    role: typeof role === "string" ? role : role.ref,
    allows(action, resource) {
      if (!action.includes(":") && action !== "*") return false;
      // A lone `*` asks for everything, and any other pattern for anything that it matches.
      const isPattern = [action, resource ?? ""].some((text) => text !== "*" && hasWildcard(text));
      return isPattern
        ? awsGrantMayAllowSome(grant, action, resource ?? "*")
        : awsGrantAllows(grant, action, resource) !== false;
    },
  };
}

function policiesOf({ source }: KubernetesGrant, { partition }: LiveCluster): string[] {
  if (source.type === "access-policy")
    return [accessPolicy(source.name, `arn:${partition}:eks:::_`).policyArn];
  if (source.type === "binding") return [`${source.role.kind}/${source.role.name}`];
  return source.type === "masters" ? [`Group/${MASTERS_GROUP}`] : [];
}

function inKubernetes(grant: KubernetesGrant, cluster: LiveCluster): KindFields {
  return {
    policies: policiesOf(grant, cluster),
    boundary: "",
    role: "",
    allows(verb, target) {
      if (verb.includes(":")) return false;
      if (grant.unknown !== undefined || grant.source.type === "node") return true;
      const [, given = "", group, subresource = ""] =
        /^([^./]*)(?:\.([^/]*))?(\/.*)?$/.exec(target?.toLowerCase() ?? "") ?? [];
      const kind = findResourceType(given, group)?.plural ?? given;
      // What the question leaves out, the rule itself supplies: any group, or any resource.
      return rulesOf(grant).some((rule) =>
        (group === undefined ? rule.apiGroups : [group]).some((apiGroup) =>
          (kind ? [kind + subresource] : rule.resources).some((resource) =>
            allowsSome(rule, { verb, group: apiGroup, resource }),
          ),
        ),
      );
    },
  };
}
