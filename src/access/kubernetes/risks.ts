import type { AuthenticationMode } from "../../model/config.ts";
import { matchesGlob } from "../../model/glob.ts";
import { ABILITIES, type Ability, type KubernetesGrant } from "../../model/grant.ts";
import { memoizeFor } from "../../model/memoize.ts";
import type { Risk } from "../../model/plan.ts";
import type { PolicyRule } from "../../model/rbac.ts";
import { isAdminGrant, rulesOf } from "./grants.ts";
import { allows, allowsSome, EVERYTHING, type ResourceRequest } from "./rules.ts";

const SYSTEM_NAMESPACE = "kube-system";

function requests(verbs: string[], group: string, resources: string[], name?: string): ResourceRequest[] {
  return verbs.flatMap((verb) => resources.map((resource) => ({ verb, group, resource, name })));
}

const WRITES = ["create", "update", "patch"];

/** Any one of an ability's requests gives it. */
export const REQUESTS_OF: Record<Ability, ResourceRequest[]> = {
  "do anything": [EVERYTHING],
  "write aws-auth": requests(["update", "patch"], "", ["configmaps"], "aws-auth"),
  "impersonate users": requests(["impersonate"], "", ["users", "groups"]),
  "bind or escalate roles": requests(["bind", "escalate"], "rbac.authorization.k8s.io", [
    "roles",
    "clusterroles",
  ]),
  "read Secrets": requests(["get", "list", "watch"], "", ["secrets"]),
  "run pods": [
    ...requests(WRITES, "", ["pods", "replicationcontrollers"]),
    ...requests(WRITES, "apps", ["deployments", "daemonsets", "statefulsets", "replicasets"]),
    ...requests(WRITES, "batch", ["jobs", "cronjobs"]),
  ],
  "enter pods": [
    ...requests(["create"], "", ["pods/exec", "pods/attach"]),
    ...requests(["update", "patch"], "", ["pods/ephemeralcontainers"]),
  ],
  "act as ServiceAccounts": [
    ...requests(["impersonate"], "", ["serviceaccounts"]),
    ...requests(["create"], "", ["serviceaccounts/token"]),
  ],
};

const abilitiesIn = memoizeFor((rules: PolicyRule[]): Ability[] => {
  const isAllowed = (request: ResourceRequest): boolean => {
    const needsThatObject = request === EVERYTHING || request.name !== undefined;
    return rules.some((rule) => (needsThatObject ? allows(rule, request) : allowsSome(rule, request)));
  };
  return ABILITIES.filter((ability) => REQUESTS_OF[ability].some(isAllowed));
});

function reachesSystem({ namespace }: KubernetesGrant): boolean {
  return namespace === undefined || matchesGlob(namespace, SYSTEM_NAMESPACE);
}

/** What a grant lets its holder do within its scope. */
export function abilitiesOf(grant: KubernetesGrant, mode: AuthenticationMode): Ability[] {
  return abilitiesIn(rulesOf(grant)).filter((ability) => {
    if (ability === "write aws-auth") return mode !== "API" && reachesSystem(grant);
    // Users and groups are in no namespace.
    return ability !== "impersonate users" || grant.namespace === undefined;
  });
}

export function kubernetesRisks(grant: KubernetesGrant, mode: AuthenticationMode): Risk[] {
  if (isAdminGrant(grant)) return ["cluster-admin", "reads-secrets"];
  const abilities = abilitiesOf(grant, mode);
  const risks: Risk[] = [];
  if (reachesSystem(grant) && abilities.some((ability) => ability !== "read Secrets"))
    risks.push("escalation");
  if (abilities.includes("read Secrets")) risks.push("reads-secrets");
  return risks;
}
