import type { JsonObject } from "../../model/json.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

/** The statements of a managed policy's default version, by its ARN. Empty if the policy is gone. */
export const managedPolicyFact: Fact<JsonObject[]> = defineFact("statements of a managed policy", {
  ofAccount: true,
});
