import fc from "fast-check";
import { expect, it } from "vitest";
import { FILE_ERRORS, FILE_WARNINGS } from "../../src/model/codes/config.ts";
import { editConfig } from "./edit-config.ts";
import { loadConfigs } from "../../src/config/load.ts";
import type { ConfigEdit } from "../../src/model/config-edit.ts";
import { Failure } from "../../src/model/failure.ts";
import { configOf, EVERY_FIELD, ROLE, SHOP, source } from "./support.ts";

const RUN = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

const fragment = fc.oneof(
  fc.constantFrom(
    "",
    "\n",
    "\r",
    "\t",
    " ",
    ": ",
    "- ",
    "? ",
    ",",
    "[",
    "]",
    "{",
    "}",
    '"',
    "'",
    " #",
    "|",
    ">",
    "\n---\n",
  ),
  fc.constantFrom(
    "&a ",
    "*a",
    "<<: ",
    "!Sub ",
    "!!binary ",
    "!!set ",
    "null",
    "[]",
    "{}",
    "[a: b]",
    "__proto__",
    "\n%YAML 1.1\n",
  ),
  fc.constantFrom("${A}", "$B", "{{x}}", "constructor", "# note\n"),
  fc.string({ unit: "binary", maxLength: 4 }),
);

const change = fc.record({
  where: fc.constantFrom(/[\s\S]/g, /^.*\n/gm, /(?<=: ).+/g, /[\w/]+(?=:)/g, /$/gm),
  index: fc.noBias(fc.nat(5000)),
  fragment,
});

/** The fixture with a few characters, lines, keys or values replaced. */
const damaged = fc.array(change, { minLength: 1, maxLength: 3 }).map((changes) =>
  changes.reduce((text, { where, index, fragment }) => {
    const matches = [...text.matchAll(where)];
    const match = matches[index % matches.length]!;
    return text.slice(0, match.index) + fragment + text.slice(match.index + match[0].length);
  }, EVERY_FIELD),
);

it("answers any input with a cluster or with coded, placed errors", () => {
  const soup = fc.array(fragment, { maxLength: 30 }).map((fragments) => fragments.join(""));
  const input = fc.oneof(
    { arbitrary: damaged, weight: 6 },
    { arbitrary: soup, weight: 2 },
    { arbitrary: fc.uint8Array(), weight: 1 },
  );
  const property = fc.property(input, fc.constantFrom(undefined, { A: "a" }), (content, env) => {
    const { clusters, errors } = loadConfigs([source(content)], { env });
    expect(clusters.length + errors.length).toBeGreaterThan(0);
    for (const { code, line, column } of errors) {
      expect({ ...FILE_ERRORS, ...FILE_WARNINGS }).toHaveProperty(code);
      expect(Math.min(line!, column!)).toBeGreaterThan(0);
    }
  });
  fc.assert(property, RUN);
});

it("edits any file into a valid one that needs no second edit, or refuses", () => {
  const edits: ConfigEdit[] = [
    { type: "use-pod-identity", namespace: "store", name: "catalogue", roleArn: ROLE },
    {
      type: "addon-pod-identity",
      addon: "vpc-cni",
      namespace: "kube-system",
      name: "aws-node",
      roleArn: ROLE,
    },
    { type: "set-authentication-mode", mode: "API" },
    { type: "remove-mapping", principalOrAccount: "044455556666" },
  ];
  let editedFiles = 0;
  const property = fc.property(damaged, (text) => {
    let once: Uint8Array;
    try {
      once = editConfig(source(text), SHOP, edits);
    } catch (error) {
      if (error instanceof Failure) return;
      throw error;
    }
    editedFiles += 1;
    expect(configOf(once).authenticationMode).toBe("API");
    expect(editConfig(source(once), SHOP, edits)).toBe(once);
  });
  fc.assert(property, RUN);
  expect(editedFiles).toBeGreaterThan(RUN.numRuns / 20);
});
