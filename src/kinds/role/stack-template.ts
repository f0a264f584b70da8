import { statementsOf } from "../../iam/canonical.ts";
import { resolveIntrinsics } from "../../iam/intrinsics.ts";
import { nameInArn } from "../../model/arn.ts";
import type { RoleContent } from "../../model/effect.ts";
import type { JsonObject } from "../../model/json.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import { type LiveStack, templateFact, templateKey } from "../stack/live.ts";
import { mayHaveLostText, restoreText } from "../stack/lost-text.ts";
import { pseudoParameters } from "./content.ts";

/** A role stack's template, with the text that GetTemplate lost taken from IAM, or else from `stated`. */
export function restoredTemplate(
  stack: LiveStack,
  snapshot: Snapshot,
  stated?: () => RoleContent,
): JsonObject | undefined {
  const template = snapshot.get(templateFact, templateKey(stack));
  if (!template || !mayHaveLostText(template)) return template;
  const parameters = pseudoParameters(snapshot.get(clusterFact), stack.name);
  const role = nameInArn(stack.roleArn ?? "");
  const live = role ? attemptOr(() => snapshot.get(roleFact, role), undefined) : undefined;
  const policies = live && attemptOr(() => snapshot.get(rolePoliciesFact, role), undefined);
  const fromFile = stated?.();
  return restoreText(template, {
    resolve: (value) => resolveIntrinsics(value, parameters),
    trust: [...(live?.trust ?? []), ...(fromFile?.trust ?? [])],
    inline: (name) => [policies, fromFile].flatMap((content) => statementsOf(content?.inline[name])),
  });
}
