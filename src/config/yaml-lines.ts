import { Document, Scalar, type ScalarTag, visit } from "yaml";
import { looksTyped } from "./edit/values.ts";

/** Needs no quotes in YAML 1.1 or 1.2, unless it looks like a boolean or null. */
const PLAIN = /^[A-Za-z](?:[\w./@+=:*-]*[\w./@+=*-])?$/;

/** What a terminal or a YAML 1.1 parser would act on, and the yaml package leaves as it is. */
const UNPRINTABLE = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\uFFFE\uFFFF]|(?<=#)#/gu;

/** A number, a boolean or a date that keeps its spelling, such as `0.50`. */
export class Unquoted {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const UNQUOTED: ScalarTag = {
  tag: "!unquoted",
  default: true,
  identify: (value) => value instanceof Unquoted,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Unquoted).text,
};

/** YAML in which text stays text for every parser. */
export function yamlLines(value: unknown): string[] {
  const document = new Document(value, { aliasDuplicateObjects: false, customTags: [UNQUOTED] });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value !== "string") return;
      node.type = PLAIN.test(node.value) && !looksTyped(node.value) ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  const escaped = (character: string): string =>
    `\\U${character.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return text.trimEnd().replace(UNPRINTABLE, escaped).split("\n");
}
