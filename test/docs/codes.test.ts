import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CONFIG_CODES } from "../../src/config/codes.ts";
import { GUARDS } from "../../src/planner/guards/force.ts";
import { codesIn, readSource } from "./source-codes.ts";

const source = readSource();
const inSource = new Set([...codesIn(source), ...Object.keys(CONFIG_CODES), ...GUARDS]);
// zod's name for an issue that carries one of ours.
inSource.delete("custom");
const documented = [...readFileSync("docs/codes.md", "utf8").matchAll(/^\| `([^`]+)` \| \S/gm)].map(
  ([, code = ""]) => code,
);

test("docs/codes.md has every code of the source", () => {
  expect([...inSource].filter((code) => !documented.includes(code)).toSorted()).toEqual([]);
});

test("docs/codes.md has no code that the source lacks, and none twice", () => {
  expect(documented.filter((code) => !inSource.has(code))).toEqual([]);
  expect(documented.filter((code, index) => documented.indexOf(code) !== index)).toEqual([]);
});

test("each of the loader's codes is used outside their list", () => {
  const elsewhere = source.filter((text) => !text.includes("export const CONFIG_CODES")).join("\n");
  expect(Object.keys(CONFIG_CODES).filter((code) => !elsewhere.includes(`"${code}"`))).toEqual([]);
});

test("codes are found in properties, conditions, constants and the arguments of new helpers", () => {
  const sample = `
    const LATER = "by-constant";
    function complain(action: string, code: string) {}
    complain("not-this", "by-argument");
    complain(pick(a, b), kind === "nor-this" ? "when-true" : "when-false");
    const findings = [{ code: "by-property", severity: "nor-that" }, { code: LATER }];`;
  expect([...codesIn([sample])].toSorted()).toEqual([
    "by-argument",
    "by-constant",
    "by-property",
    "when-false",
    "when-true",
  ]);
});
