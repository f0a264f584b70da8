import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const KEBAB_LITERAL = /(?<![=!]== |\[)"([a-z][a-z0-9]*(?:-[a-z0-9]+)*)"/g;

/** One argument or property value, up to the comma or bracket that ends it. */
const VALUE = String.raw`(?:"[^"\n]*"|\([^()]*\)|[^,;()"{}])+`;

const TAKES_A_CODE = [
  /\bfunction (\w+)\(([^()]*?)\bcode: /g,
  /\bconst (\w+) = \(([^()]*?)\bcode: /g,
  /\bclass (Failure|SandboxError)\b[^]*?constructor\(([^()]*?)\bcode: /g,
];

export function readSource(): string[] {
  const paths = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".ts"),
  );
  // The sandbox's other codes are those of the services that it stands in for.
  return paths
    .map((path) => ({ path, text: readFileSync(join("src", path), "utf8") }))
    .filter(({ path, text }) => !path.startsWith("sandbox") || text.includes("SandboxError"))
    .map(({ text }) => text);
}

/** The values that one file gives as a `code` property or parameter. */
function codeValues(file: string, takers: RegExpExecArray[]): string[] {
  const imports = file.match(/^import [^;]+;/gm)?.join() ?? "";
  const inScope = takers.filter(
    ({ input, 1: name }) => input === file || new RegExp(`\\b${name}\\b`).test(imports),
  );
  const places = [
    // The kind of a failed call is its code.
    String.raw`\btype CallErrorKind =([^;]+);`,
    String.raw`\bcode(?:: \w+ =|:| =) (${VALUE})`,
    ...inScope.map(([, name, earlier = ""]) => {
      const position = earlier.split(",").length - 1;
      return String.raw`(?<!\w\.?)${name}\((?:${VALUE},){${position}}(${VALUE})`;
    }),
  ];
  return places.flatMap((place) => [...file.matchAll(new RegExp(place, "g"))].map(([, value = ""]) => value));
}

/** The literals that are given as codes, directly or through a constant. */
export function codesIn(files: string[]): Set<string> {
  const takers = TAKES_A_CODE.flatMap((pattern) => files.flatMap((file) => [...file.matchAll(pattern)]));
  const declarations = files.join("\n").matchAll(/\bconst ([A-Z_]+) = ("[^"]+")/g);
  const constants = new Map([...declarations].map(([, name, value]) => [name, value]));
  const values = files
    .flatMap((file) => codeValues(file, takers))
    .map((value) => value.replace(/\b[A-Z_]+\b/g, (name) => constants.get(name) ?? name));
  return new Set(values.flatMap((value) => [...value.matchAll(KEBAB_LITERAL)].map(([, code = ""]) => code)));
}
