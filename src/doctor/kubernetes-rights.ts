import { broken, type Check, ok, warning } from "../inspect/link.ts";
import { writtenAccounts } from "../kinds/service-account/permissions.ts";
import type { ClusterConfig } from "../model/config.ts";
import { emrNamespaces } from "../model/config-parts.ts";
import { sortedSet } from "../model/json.ts";
import { countOf } from "../model/words.ts";
import type { RbacObject } from "../permissions/rbac.ts";

/** The `resourceAttributes` of an access review. With no namespace or name, it asks about all. */
export interface KubeRequest {
  verb: string;
  group: string;
  resource: string;
  namespace?: string;
  name?: string;
}

export interface KubeRight {
  request: KubeRequest;
  /** If the request is refused, these together will do. */
  narrower: KubeRequest[];
  /** A run does without it, and says what it could not check. */
  optional: boolean;
}

export interface KubeRefusal {
  request: KubeRequest;
  optional: boolean;
}

/** The rights that printed RBAC stands for. A prune reaches objects that the file does not name. */
export function kubeRights(objects: RbacObject[], config: ClusterConfig, prune: boolean): KubeRight[] {
  const accounts = prune ? [] : writtenAccounts(config);
  const namespaces = sortedSet([...accounts.map(({ namespace }) => namespace), ...emrNamespaces(config)]);
  const narrow = (request: KubeRequest, names: string[] = []): KubeRequest[] => {
    const { verb, resource } = request;
    const plain = names.map((name) => ({ ...request, name }));
    if (verb === "list" || prune) return plain;
    if (resource === "namespaces" && verb === "get")
      return namespaces.map((name) => ({ ...request, namespace: name, name }));
    if (resource !== "serviceaccounts") return plain;
    if (verb === "create")
      return sortedSet(accounts.map(({ namespace }) => namespace)).map((namespace) => ({
        ...request,
        namespace,
      }));
    return accounts.map(({ namespace, name }) => ({ ...request, namespace, name }));
  };
  const rights = objects.flatMap(({ metadata: { namespace }, rules = [] }) =>
    rules.flatMap(({ apiGroups: [group = ""], resources, resourceNames, verbs }) =>
      resources.flatMap((resource) =>
        verbs.map((verb) => {
          const request = { verb, group, resource, namespace };
          // Only a prune, and the guard on nodes' roles, depend on a listing.
          const optional =
            verb === "list" && resource !== "nodes" && !(prune && resource === "serviceaccounts");
          return { request, narrower: narrow(request, resourceNames), optional };
        }),
      ),
    ),
  );
  return [...new Map(rights.map((right) => [JSON.stringify(right), right])).values()];
}

export function writesToKubernetes(rights: KubeRight[]): boolean {
  return rights.some(({ request: { verb } }) => verb !== "get" && verb !== "list");
}

const MAX_LINES = 20;

function linesOf(refusals: KubeRefusal[]): string[] {
  const lines = sortedSet(
    refusals.map(({ request: { verb, resource, name, namespace } }) =>
      [verb, resource, name, namespace && resource !== "namespaces" && `in ${namespace}`]
        .filter(Boolean)
        .join(" "),
    ),
  );
  return lines.length > MAX_LINES
    ? [...lines.slice(0, MAX_LINES), `and ${lines.length - MAX_LINES} more`]
    : lines;
}

/** `command` prints the RBAC. */
export function kubeRightsChecks(rights: KubeRight[], refusals: KubeRefusal[], command: string): Check[] {
  if (refusals.length === 0)
    return [ok(`Kubernetes allows all ${countOf(rights.length, "right")} that an apply needs.`)];
  const fix = `Apply the RBAC that \`${command}\` prints, and give the caller its group.`;
  const checks: Check[] = [
    {
      ...broken("missing-right", "Kubernetes refuses what an apply needs.", fix),
      details: linesOf(refusals.filter(({ optional }) => !optional)),
    },
    {
      ...warning("missing-right", "A run does without these, but is slower or checks less.", fix),
      details: linesOf(refusals.filter(({ optional }) => optional)),
    },
  ];
  return checks.filter(({ details = [] }) => details.length > 0);
}
