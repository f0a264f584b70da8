import { readdirSync, readFileSync } from "node:fs";

/** Each `npm install` or `npm pack` in the manual, up to the end of its code span or line. */
export function documentedInstalls() {
  const pages = readdirSync("docs", { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".md"),
  );
  const texts = ["README.md", ...pages.map((path) => `docs/${path}`)].map((path) =>
    readFileSync(path, "utf8"),
  );
  const commands = texts.flatMap((text) => text.match(/\bnpm (?:install|i|pack) [^`\n]+/g) ?? []);
  return [...new Set(commands.map((command) => command.replace(/\s+#.*/, "")))];
}
