import { createHash } from "node:crypto";
import { commentLines } from "../inspect/export/yaml.ts";
import { countOf } from "../model/words.ts";
import type { Resource } from "./state.ts";

function removed(address: string): string {
  return `removed {\n  from = ${address}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`;
}

/**
 * `removed` takes no instance key, on the resource or on a module, so such an instance first moves to an unused address.
 * The name comes from the whole address, so that the files of several hand-overs can stand side by side.
 */
function removalBlocks({ address, type }: Resource): string {
  if (!address.includes("[")) return removed(address);
  const unused = `${type}.handed_over_${createHash("sha256").update(address).digest("hex").slice(0, 12)}`;
  return `moved {\n  from = ${address}\n  to   = ${unused}\n}\n\n${removed(unused)}`;
}

/** A file for the root module. */
export function terraformFile(leaving: Resource[], edits: string[]): string {
  if (leaving.length === 0) return "# Terraform holds nothing that the file declares.\n";
  const head = [
    ...commentLines(
      `With this file in the root module, Terraform 1.7 or later forgets ${countOf(leaving.length, "resource")}, and leaves the objects in AWS. In the same commit:`,
    ),
    "#",
    ...edits.flatMap((edit, index) => commentLines(`${index + 1}. ${edit}`)),
    "#",
    ...commentLines('Apply only a plan that says "0 to destroy". After that, this file can go.'),
  ];
  return [`${head.join("\n")}\n`, ...leaving.map(removalBlocks)].join("\n");
}
