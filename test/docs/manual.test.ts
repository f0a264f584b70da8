import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const MOST_WORDS = 24_000;
const OTHER_TOOLS_FLAGS = ["--global", "--install-links", "--only-missing"];

function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path));
  return paths.filter((path) => statSync(path).isFile());
}

const read = (path: string) => readFileSync(path, "utf8");
const prose = (page: string) => read(page).replaceAll(/^```[^]*?^```$/gm, "");
const manual = ["README.md", ...filesUnder("docs")];
const pages = manual.filter((path) => path.endsWith(".md"));

function linksOf(page: string): { path: string; anchor: string | undefined }[] {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    path: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** As GitHub makes them from headings. */
function anchorsOf(page: string): string[] {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test(`the README and docs/ have under ${MOST_WORDS} words, as wc -w counts them`, () => {
  expect(manual.map(read).join("\n").match(/\S+/g)?.length).toBeLessThan(MOST_WORDS);
});

test("every link leads to a file, and to a heading in it", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor)))
      .map((link) => ({ page, ...link })),
  );
  expect(broken).toEqual([]);
});

test("the index has every page", () => {
  const listed = ["README.md", "docs/README.md", ...linksOf("docs/README.md").map(({ path }) => path)];
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});

test("no guide is left out of the tests", () => {
  const tests = filesUnder("test").map(read).join("\n");
  expect(filesUnder("docs/guides").filter((guide) => !tests.includes(`"${guide}"`))).toEqual([]);
});

test("every flag that a page names is in the reference", () => {
  const flagsIn = (text: string) => text.match(/(?<=[` ])--[a-z][a-z-]+/g) ?? [];
  const known = [...flagsIn(read("docs/reference/flags.md")), ...OTHER_TOOLS_FLAGS];
  const named = pages.filter((page) => page !== "docs/eksctl.md").flatMap((page) => flagsIn(prose(page)));
  expect(named.filter((flag) => !known.includes(flag))).toEqual([]);
});
