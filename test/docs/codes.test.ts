import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SECTIONS } from "../../scripts/docs/codes.mjs";
import { generatedPages } from "../../scripts/docs/pages.mjs";

const codes = SECTIONS.flatMap((section) => Object.keys(section.codes));

test.each(Object.entries(generatedPages()))("%s is what `npm run docs` writes", (path, text) => {
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("no code is in two tables", () => {
  expect(codes.filter((code, index) => codes.indexOf(code) !== index)).toEqual([]);
});

test("each code is used outside its table", () => {
  const source = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !path.startsWith(join("model", "codes")))
    .map((path) => readFileSync(join("src", path), "utf8"))
    .join("\n");
  expect(codes.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
