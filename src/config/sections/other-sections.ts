import type { ReadContext } from "../context.ts";
import { expand, inPlainText } from "../placeholders.ts";
import { quote } from "../problems.ts";
import { validParentsOf } from "../schema/unknown-keys.ts";
import { entryOf, type MapNode, type Node, textOf } from "../text/tree.ts";

const IDENTITY_SECTION = /^(?:metadata|iam|accessConfig|iamIdentityMappings|addons|addonsConfig)$/i;
const UNMISTAKABLE_KEY =
  /^(?:withOIDC|serviceAccounts|podIdentityAssociations|accessConfig|accessEntries|authenticationMode|iamIdentityMappings|addons)$/i;
const SEARCH_DEPTH = 4;

/** The names in `managedNodeGroups` or `fargateProfiles`. Nothing in those sections is an error. */
export function namesIn(root: MapNode, section: string, context: ReadContext): string[] {
  const list = entryOf(root, section)?.value;
  if (list?.kind !== "list") return [];
  return list.items.flatMap((item) => {
    const { text, faults } = expand(textOf(item, "name") ?? "", inPlainText, context.source);
    const [fault] = faults;
    if (!fault) return text === "" ? [] : [text];
    context.warn(
      fault.code,
      context.at(item, "name"),
      `${fault.message} Until then its nodes' access is not checked.`,
    );
    return [];
  });
}

function searchForStrays(node: Node, section: string, depth: number, context: ReadContext): void {
  if (depth === 0 || node.anchored) return;
  if (node.kind === "list") for (const item of node.items) searchForStrays(item, section, depth - 1, context);
  if (node.kind !== "map") return;
  for (const { key, value } of node.entries) {
    if (UNMISTAKABLE_KEY.test(key.text) && !value.anchored) {
      const message = `${quote(key.text)} is inside ${quote(section)}, where it is ignored. It belongs ${validParentsOf(key.text)[0]}.`;
      context.warn("misplaced-key", context.at(key), message);
    } else if (!/^(?:labels|tags)$/.test(key.text)) searchForStrays(value, section, depth - 1, context);
  }
}

/** A slip of indentation can put a whole identity section inside one that is ignored. */
export function warnOfStrays(root: MapNode, context: ReadContext): void {
  for (const { key, value } of root.entries) {
    if (!IDENTITY_SECTION.test(key.text)) searchForStrays(value, key.text, SEARCH_DEPTH, context);
  }
}
