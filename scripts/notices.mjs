import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";
const PACKAGE_FOLDER = /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|copyrightnotice)\b/i;
const PERMITTED = ["Apache-2.0", "MIT", "ISC", "0BSD", "BSD-2-Clause", "BSD-3-Clause"];
const RULE = "-".repeat(80);

function bundledFolders(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const paths = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
  return [...new Set(paths.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[1] ?? []))];
}

async function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  if (!PERMITTED.includes(license)) {
    throw new Error(
      `${name} would be bundled, and its licence (${license}) is not one of ${PERMITTED.join(", ")}.`,
    );
  }
  const files = (await readdir(folder)).filter((file) => LEGAL_FILE.test(file)).sort();
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  const declared = `No licence file is shipped. The author is ${author?.name ?? author}, and the declared licence is\nhttps://spdx.org/licenses/${license}.html`;
  const text = texts.join("\n").replaceAll("\r\n", "\n").trim();
  return { title: `${name} ${version} (${license})`, text: text || declared };
}

/** Writes the licences of the packages whose code is in the bundle. Packages with the same text share it. */
export async function writeNotices(metafile, outdir) {
  const notices = await Promise.all(bundledFolders(metafile).map(noticeOf));
  const titlesByText = new Map();
  for (const { title, text } of notices.sort((left, right) => (left.title < right.title ? -1 : 1))) {
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  const sections = [...titlesByText].map(([text, titles]) =>
    [RULE, ...titles, RULE, "", text, ""].join("\n"),
  );
  await writeFile(
    join(outdir, NOTICES_FILE),
    ["idrecon's bundle holds code from these packages.\n", ...sections].join("\n"),
  );
}
