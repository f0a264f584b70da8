import { codesPage } from "./codes.mjs";

/** The pages that are generated from the source, by path. */
export function generatedPages() {
  return { "docs/codes.md": codesPage() };
}
