import type { WorkloadKey } from "../model/address.ts";
import { dictionary, isJsonObject, type Json, type JsonObject } from "../model/json.ts";
import { type Cluster, podIdentityRequests } from "./requests.ts";
import { conditionsOf, isDeny } from "./statement.ts";
import { judgeTrust, missingPodActions, podIdentityStatement, trustsPods } from "./trust.ts";

/** The trust with whatever statements these ServiceAccounts still need for pod identity. */
export function trustingPods(trust: JsonObject[], cluster: Cluster, keys: WorkloadKey[]): JsonObject[] {
  const model = trust.find((statement) => trustsPods(statement) && conditionsOf(statement).length > 0);
  return keys.reduce((edited, key) => {
    const allows = edited.filter((statement) => !isDeny(statement));
    if (missingPodActions(allows, cluster, key).length === 0) return edited;
    return [...edited, model ? limitedLike(model, cluster, key) : podIdentityStatement()];
  }, trust);
}

/** Pod identity's statement with another's conditions. One that names another cluster or workload names this one. */
function limitedLike(model: JsonObject, cluster: Cluster, key: WorkloadKey): JsonObject {
  const requests = podIdentityRequests({ cluster, key, sessionTags: true });
  const conditions = dictionary<JsonObject>();
  for (const [operator, tests] of Object.entries(isJsonObject(model.Condition) ? model.Condition : {})) {
    for (const [name, value] of Object.entries(isJsonObject(tests) ? tests : {})) {
      const passes = (some: Json): boolean => {
        const statement = { ...podIdentityStatement(), Condition: { [operator]: { [name]: some } } };
        return judgeTrust([statement], requests).decision !== "deny";
      };
      const own = requests[0]?.context(name.toLowerCase()) ?? [];
      const fitting = [value, ...own, own].find(passes);
      // A test that excludes this workload is somebody's decision, so it stays, and the workload is skipped.
      (conditions[operator] ??= dictionary())[name] = fitting ?? value;
    }
  }
  return { ...podIdentityStatement(), Condition: conditions };
}

/** Whether a Deny refuses pod identity, or may. */
export function podDenial(
  trust: JsonObject[],
  pod: { cluster: Cluster; key: WorkloadKey; sessionTags: boolean },
): "deny" | "unknown" | undefined {
  const { decision } = judgeTrust(
    [...trust.filter(isDeny), podIdentityStatement()],
    podIdentityRequests(pod),
  );
  return decision === "allow" ? undefined : decision;
}
