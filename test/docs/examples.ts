import { readFileSync } from "node:fs";

/** The fenced blocks of one language in a page. */
export function blocksOf(page: string, language: string): string[] {
  const blocks = readFileSync(page, "utf8").matchAll(/^```(\w*)\n([\s\S]*?)^```$/gm);
  return [...blocks].flatMap(([, name, body = ""]) => (name === language ? [body] : []));
}

/** The pipeline files of docs/ci.md, by the path in their first line. */
export function pipelineFiles(): Map<string, string> {
  const named = blocksOf("docs/ci.md", "yaml").filter((body) => body.startsWith("# ."));
  return new Map(named.map((body) => [body.slice(2, body.indexOf("\n")), body]));
}
