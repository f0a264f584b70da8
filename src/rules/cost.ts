/* An estimate of an expression's work, from its syntax alone, so that one that is too costly fails as it loads. */
import type { ASTNode } from "@marcbachmann/cel-js";

interface Estimate {
  steps: number;
  /** Of its value: the items of a list, with text counted in runs of `RUN` characters. */
  size: number;
}

const RUN = 16;
const FIELD_SIZE = 16;
export const LOOPS: string[] = ["all", "exists", "exists_one", "filter", "map"];

export function operandsOf(node: ASTNode): ASTNode[] {
  if (node.op === "value" || node.op === "id") return [];
  return [node.args].flat(3).filter((arg) => typeof arg === "object");
}

function total(parts: Estimate[], key: keyof Estimate): number {
  return parts.reduce((sum, part) => sum + part[key], 0);
}

/** `sizes` has the variables that loops and `cel.bind` have named. */
export function estimate(node: ASTNode, sizes: Map<unknown, number> = new Map()): Estimate {
  if (node.op === "id") return { steps: 1, size: sizes.get(node.args) ?? FIELD_SIZE };
  if (node.op === "value") {
    const isText = typeof node.args === "string" || node.args instanceof Uint8Array;
    return { steps: 1, size: 1 + (isText ? Math.floor(node.args.length / RUN) : 0) };
  }
  const method = node.op === "rcall" ? node.args[0] : "";
  const operands = operandsOf(node);
  const [receiver, variable, ...rest] = operands;
  const isLoop = LOOPS.includes(method);
  const source = method === "bind" ? rest.shift() : receiver;
  if (source && variable && (isLoop || method === "bind")) {
    const range = estimate(source, sizes);
    const body = rest.map((part) => estimate(part, new Map(sizes).set(variable.args, range.size)));
    const rounds = isLoop ? range.size : 1;
    const size = method === "filter" ? range.size : rounds * total(body, "size");
    return { steps: range.steps + rounds * total(body, "steps"), size };
  }

  const parts = operands.map((operand) => estimate(operand, sizes));
  const [first, second] = parts;
  let size = total(parts, "size");
  if (method === "split") size *= RUN;
  else if (method === "join") size *= 1 + (second?.size ?? 0);
  else if (method === "hex" || method === "base64") size *= 2;
  else if (node.op === "." || node.op === "[]") size = first?.size ?? 0;
  // Only what builds a value pays for its size, and a test gives one bit.
  const builds = node.op === "+" || ["split", "join", "hex", "base64"].includes(method);
  const isTest = ["==", "!=", "in", "&&", "||", "!_", "<", "<=", ">", ">="].includes(node.op);
  return { steps: 1 + total(parts, "steps") + (builds ? size : 0), size: isTest ? 1 : size };
}
