import { readFileSync } from "node:fs";

/** The fenced blocks of a page, in order. */
export function blocksIn(page: string): { language: string; body: string }[] {
  const blocks = readFileSync(page, "utf8").matchAll(/^```(\w*)\n([\s\S]*?)^```$/gm);
  return [...blocks].map(([, language = "", body = ""]) => ({ language, body }));
}

/** The fenced blocks of one language in a page. */
export function blocksOf(page: string, language: string): string[] {
  return blocksIn(page).flatMap((block) => (block.language === language ? [block.body] : []));
}

/** The pipeline files of the manual, by the path in their first line. */
export function pipelineFiles(): Map<string, string> {
  const blocks = ["docs/guides/ci.md", "docs/reference/ci.md"].flatMap((page) => blocksOf(page, "yaml"));
  const named = blocks.filter((body) => body.startsWith("# ."));
  return new Map(named.map((body) => [body.slice(2, body.indexOf("\n")), body]));
}
