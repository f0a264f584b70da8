import { resolveIntrinsics } from "../../iam/intrinsics.ts";
import { MAX_TAGS, refusedRoleTags } from "../../iam/tags.ts";
import { differingKeys } from "../../model/fields.ts";
import type { Write } from "../../model/goal.ts";
import type { Json, JsonObject, StringMap } from "../../model/json.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { entryFact, type EntryWrite } from "../access-entry/live.ts";
import { associationFact, type AssociationWrite } from "../association/live.ts";
import { roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { stackFact, type StackWrite } from "../stack/live.ts";
import { LOST } from "../stack/lost-text.ts";

/** What the writes of any kind may carry. */
type Carrying = Write & { template?: JsonObject; trust?: Json; tags?: StringMap };

const TAG_A_ROLE = ["CreateStack", "UpdateStack", "CreateRole", "TagRole"];

/** Why one of the writes must not be sent: AWS would refuse its text, or give it another meaning. */
export function unsendable(writes: Write[], snapshot: Snapshot): Blocked | undefined {
  for (const write of writes) {
    const blocked = dynamicReference(write) ?? lostText(write) ?? refusedTags(write, snapshot);
    if (blocked) return blocked;
  }
  return undefined;
}

function dynamicReference({ template }: Carrying): Blocked | undefined {
  if (!template) return undefined;
  // A function can put a reference together from harmless parts.
  const text = JSON.stringify([template, resolveIntrinsics(template, {})]);
  const [reference] = /\{\{resolve:[^"}]{0,200}\}{0,2}/.exec(text) ?? [];
  if (!reference) return undefined;
  return {
    code: "dynamic-reference",
    message: `The stack's template would hold ${reference}, and CloudFormation would put a parameter or a secret in its place. Take it out of the file, the variable, the role's trust policy or the stack.`,
  };
}

function lostText({ template, trust }: Carrying): Blocked | undefined {
  const text = JSON.stringify(template ?? trust ?? "");
  const at = text.indexOf(LOST);
  if (at < 0) return undefined;
  const value = text.slice(text.lastIndexOf('"', at), text.indexOf('"', at) + 1).replaceAll(LOST, "?");
  return {
    code: "template-text-lost",
    message: `CloudFormation shows ${value} in the stack's template. It shows ? for any character that is not ASCII, and the role does not tell what this one was, so sending it again could make a wildcard. Make the role match its stack again, or update the stack from its source.`,
  };
}

function refusedTags(write: Carrying, snapshot: Snapshot): Blocked | undefined {
  if (!write.tags) return undefined;
  const live = liveTags(write, snapshot) ?? {};
  const added = Object.keys(differingKeys(live, write.tags));
  const all = { ...live, ...write.tags };
  const count = Object.keys(all).filter((key) => !key.startsWith("aws:")).length;
  if (count > MAX_TAGS) {
    return {
      code: "tag-refused",
      message: `It would have ${count} tags, counting the cluster's, its present ones and those that identify it, and AWS takes ${MAX_TAGS}. Remove ${count - MAX_TAGS}.`,
    };
  }
  if (!TAG_A_ROLE.includes(write.op)) return undefined;
  const [key, fault] = refusedRoleTags(all).find(([each]) => added.includes(each)) ?? [];
  return fault ? { code: "tag-refused", message: `The tag ${JSON.stringify(key)} ${fault}` } : undefined;
}

/** The tags that the object of a write has already. Its decision has read them. */
function liveTags(anyWrite: Write, snapshot: Snapshot): StringMap | undefined {
  const write = anyWrite as StackWrite | IamWrite | AssociationWrite | EntryWrite;
  if (write.op === "UpdateStack") return snapshot.get(stackFact, write.stack)?.tags;
  if (write.op === "TagRole") return snapshot.get(roleFact, write.role)?.tags;
  if (write.op === "TagAssociation") return snapshot.get(associationFact, write.key)?.tags;
  return write.op === "TagEntry" ? snapshot.get(entryFact, write.principalArn)?.tags : undefined;
}
