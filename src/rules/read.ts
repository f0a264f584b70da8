import { ReadContext } from "../config/context.ts";
import { ParseError, Problems, quote } from "../config/problems.ts";
import { readWith } from "../config/schema/read.ts";
import type { Source } from "../config/source.ts";
import { decodeYaml } from "../config/text/encoding.ts";
import { parseSyntax, resolveDocuments } from "../config/text/parse.ts";
import { locator } from "../config/text/positions.ts";
import { entryOf, isNull, type Node, textOf } from "../config/text/tree.ts";
import { closest } from "../model/closest.ts";
import { GUARD_BLOCKS } from "../model/codes/blocks.ts";
import { FINDING_CODES } from "../model/codes/known.ts";
import { RULE_CODES } from "../model/codes/rules.ts";
import { Failure } from "../model/failure.ts";
import { groupBy } from "../model/group.ts";
import { showPosition } from "../model/places.ts";
import type { RunError } from "../model/plan.ts";
import type { Rule, RuleSet, Waiver } from "../model/rules.ts";
import { compile, faultText } from "./expression.ts";
import { rulesSchema, type WrittenRule, type WrittenRules } from "./schema.ts";

const HEADING = 'Give a file with "apiVersion: idrecon/v1" and "kind: Rules".';

/** Reads and compiles the rules. `today` is a date in UTC. */
export function readRules(sources: Source[], today: string): RuleSet & { errors: RunError[] } {
  const problems = new Problems();
  const parts = sources.flatMap((source) => readFile(source, problems));
  const rules = parts.flatMap((part) => part.rules);
  for (const [first, ...repeats] of groupBy(rules, ({ name }) => name).values()) {
    const message = `The rule ${first.name} is also at ${showPosition(first.at)}. Rename one.`;
    for (const { at } of repeats) problems.error("duplicate-entry", at, message);
  }
  const waivers = parts
    .flatMap((part) => part.waivers)
    .map((waiver) => ({ ...waiver, inert: whyInert(waiver, rules, today) }));
  return { rules, waivers, errors: problems.errors };
}

function readFile({ name, bytes }: Source, problems: Problems): RuleSet[] {
  const { text, fault } = decodeYaml(bytes);
  const locate = locator(name, text);
  const context = new ReadContext({ text, locate }, problems);
  try {
    if (fault) throw new ParseError(fault.code, fault.offset, fault.message);
    const documents = resolveDocuments(text, parseSyntax(text, false));
    const [syntaxFault] = documents.flatMap(({ faults }) => faults);
    if (syntaxFault) {
      const advice =
        'An expression that starts with a quote or "!", or holds ": ", goes on its own line after ">-".';
      throw new ParseError(
        "yaml-syntax",
        syntaxFault.offset,
        `${syntaxFault.message.replace(/\.?$/, ".")} ${advice}`,
      );
    }
    const roots = documents.flatMap(({ root }) => (root && !isNull(root) ? [root] : []));
    if (roots.length === 0) throw new ParseError("missing-field", 0, `${name} is empty. ${HEADING}`);
    return roots.flatMap((root) => readDocument(root, context) ?? []);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    problems.error(error.code, locate(error.offset), error.message);
    return [];
  }
}

function readDocument(root: Node, context: ReadContext): RuleSet | undefined {
  if (textOf(root, "kind") !== "Rules") {
    context.error("invalid-value", context.at(root, "kind"), `This is not a file of rules. ${HEADING}`);
    return undefined;
  }
  const { rules = [], waivers = [] } = readWith(rulesSchema, root, "the rules file", context) as WrittenRules;
  return {
    rules: rules.flatMap((rule) => toRule(rule, context) ?? []),
    waivers: waivers.map((waiver) => ({ ...waiver, at: context.at(waiver) })),
  };
}

function toRule(written: WrittenRule, context: ReadContext): Rule | undefined {
  const { name, message, deny, warn } = written;
  const effect = deny === undefined ? "warn" : "deny";
  const at = context.at(written, effect);
  try {
    const expression = deny ?? warn;
    if (expression === undefined || (deny && warn)) throw new Error("Give it either deny or warn.");
    // YAML takes a leading `!` for a tag and drops it, which would turn the rule around.
    if (entryOf(context.nodeOf(written), effect)?.value.tag)
      throw new Error('An expression that starts with "!" must be quoted.');
    if (FINDING_CODES.some((code) => code === name && code in RULE_CODES))
      throw new Error("That name is one of idrecon's own codes. Choose another.");
    const evaluate = compile(expression);
    const matches: Rule["matches"] = (grant) => {
      try {
        return evaluate(grant);
      } catch (error) {
        const cause = `The rule ${name} has no answer for ${grant.address}: ${faultText(error)}`;
        throw new Failure("bad-rule", `${cause} Test for a key with has() or "in" before reading it.`, at);
      }
    };
    return { name, effect, message, at, matches };
  } catch (error) {
    context.error("bad-rule", at, `The rule ${name} cannot be used. ${faultText(error)}`);
    return undefined;
  }
}

function whyInert({ rule, until }: Waiver, rules: Rule[], today: string): Waiver["inert"] {
  if (until !== undefined && until < today) return { code: "expired-waiver", why: `ended on ${until}` };
  const names = [...rules.map(({ name }) => name), ...FINDING_CODES.filter((code) => !(code in RULE_CODES))];
  if (names.includes(rule)) return undefined;
  if (Object.hasOwn(GUARD_BLOCKS, rule))
    return { code: "unused-waiver", why: "names a guard, which only --force passes" };
  const near = closest(rule, names);
  return { code: "unused-waiver", why: `names no rule or finding${near ? ` (${quote(near)} is one)` : ""}` };
}
