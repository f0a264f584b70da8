import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { parseQuestion } from "../access/ask/question.ts";
import { VERBS } from "../access/kubernetes/resources.ts";
import { quote } from "../config/problems.ts";
import { closest } from "../model/closest.ts";
import { messageOf } from "../model/failure.ts";
import { RISKS } from "../model/plan.ts";
import type { GrantView, Rule } from "../model/rules.ts";
import { estimate, LOOPS, operandsOf } from "./cost.ts";

const MAX_CHARACTERS = 8192;
const MAX_STEPS = 100_000;

const FIELDS: Record<Exclude<keyof GrantView, "allows">, string> = {
  subject: "string",
  kind: "string",
  namespace: "string",
  risks: "list<string>",
  policies: "list<string>",
  boundary: "string",
  role: "string",
  accounts: "list<string>",
  unknown: "bool",
  address: "string",
  file: "string",
  cluster: "string",
  account: "string",
  tags: "map<string, string>",
};

/** CEL knows a value's type by its class. */
class Grant {}

const patterns = new Map<string, RE2JS>();

function patternOf(text: string): RE2JS {
  const pattern = patterns.get(text) ?? RE2JS.compile(text);
  patterns.set(text, pattern);
  return pattern;
}

/** CEL's `matches` is RE2's, which takes linear time. The library's own backtracks, so calls go to this one. */
const LINEAR_MATCHES = "matchesRe2";

const environment = new Environment({ limits: { maxAstNodes: 1000, maxDepth: 32 } })
  .registerType("Grant", { ctor: Grant, fields: FIELDS })
  .registerVariable("grant", "Grant")
  .registerFunction("Grant.allows(string): bool", (grant: GrantView, action: string) => grant.allows(action))
  .registerFunction("Grant.allows(string, string): bool", (grant: GrantView, action: string, on: string) =>
    grant.allows(action, on),
  )
  .registerFunction(`string.${LINEAR_MATCHES}(string): bool`, (text: string, pattern: string) =>
    patternOf(pattern).matcher(text).find(),
  );

/** The field that each loop's variable ranges over, if it is one. */
type Variables = Map<string, string | undefined>;

function nodesOf(node: ASTNode): ASTNode[] {
  return [node, ...operandsOf(node).flatMap(nodesOf)];
}

/** The field that a node reads. `grant.risks.exists(r, …)` makes `r` stand for that field. */
function fieldOf(node: ASTNode | undefined, variables?: Variables): string | undefined {
  if (node?.op === "id") return variables?.get(node.args);
  return node?.op === "." && node.args[0].op === "id" && node.args[0].args === "grant"
    ? node.args[1]
    : undefined;
}

function literalsOf(node: ASTNode | undefined): string[] {
  if (node?.op === "list") return node.args.flatMap(literalsOf);
  return node?.op === "value" && typeof node.args === "string" ? [node.args] : [];
}

function checkWord(word: string, what: string, known: readonly string[]): void {
  if (known.includes(word)) return;
  const near = closest(word, known);
  const advice = near ? `Did you mean "${near}"?` : `Use one of: ${known.join(", ")}.`;
  throw new Error(`${quote(word)} is not ${what}. ${advice}`);
}

/** RBAC takes any word as a verb, so only one that is close to a known one is refused. */
function checkRequest(action: string, resources: string[]): void {
  if (closest(action, VERBS)) checkWord(action, "a verb", VERBS);
  for (const resource of resources) parseQuestion({ action, resource });
}

/** A misspelt risk or action has the right type, and would let everything pass. */
function checkWords(node: ASTNode, outer: Variables): void {
  const field = fieldOf(node);
  if (field !== undefined) checkWord(field, "a field of grant", Object.keys(FIELDS));

  const operands = operandsOf(node);
  const literals = operands.flatMap(literalsOf);
  const compared = ["==", "!=", "in"].includes(node.op)
    ? operands.map((operand) => fieldOf(operand, outer))
    : [];
  const method = node.op === "rcall" ? node.args[0] : undefined;
  for (const word of literals) {
    if (compared.includes("risks")) checkWord(word, "a risk", RISKS);
    if (compared.includes("kind")) checkWord(word, "a kind of grant", ["kubernetes", "aws"]);
  }
  if (method === "matches") literalsOf(operands[1]).forEach(patternOf);
  const [action] = method === "allows" ? literalsOf(operands[1]) : [];
  if (action !== undefined && !/^(?:[\w*?-]+:[\w*?-]+|[a-z]+|\*)$/.test(action))
    throw new Error(`${quote(action)} is neither an action such as "iam:PassRole" nor a verb such as "get".`);
  if (action !== undefined && /^[a-z]+$/.test(action)) checkRequest(action, literalsOf(operands[2]));

  const [range, variable] = operands;
  const isLoop = method !== undefined && LOOPS.includes(method) && variable?.op === "id";
  const inner = isLoop ? new Map(outer).set(variable.args, fieldOf(range)) : outer;
  for (const operand of operands) checkWords(operand, inner);
}

/** The library's own message goes on to draw the expression. */
export function faultText(error: unknown): string {
  const text = error instanceof Error && "summary" in error ? String(error.summary) : messageOf(error);
  return text.replaceAll(LINEAR_MATCHES, "matches").replace(/(?<![.?])$/, ".");
}

/** Throws an error that says what is wrong with the expression. */
export function compile(expression: string): Rule["matches"] {
  if (expression.length > MAX_CHARACTERS)
    throw new Error(`It is over ${MAX_CHARACTERS} characters. Split it into several rules.`);
  const program = environment.parse(expression);
  checkWords(program.ast, new Map());
  for (const node of nodesOf(program.ast)) {
    if (node.op === "rcall" && node.args[0] === "matches") node.args[0] = LINEAR_MATCHES;
  }
  const { type, error } = program.check();
  if (error) throw error;
  if (type !== "bool") throw new Error(`It gives a ${type}, and must give true or false.`);
  if (estimate(program.ast).steps > MAX_STEPS)
    throw new Error(`It could take over ${MAX_STEPS} steps for one grant. Nest fewer loops.`);

  return (grant) => {
    const answer: unknown = program({ grant: Object.assign(new Grant(), grant) });
    if (typeof answer !== "boolean") throw new Error("It did not give true or false.");
    return answer;
  };
}
