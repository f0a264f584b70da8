import { isJsonObject, type Json, type StringMap } from "../model/json.ts";

/** Works out `Fn::Sub`, `Fn::Join` and `Ref` from the given parameters. Other functions stay as written. */
export function resolveIntrinsics(value: Json, parameters: StringMap): Json {
  if (Array.isArray(value)) return value.map((item) => resolveIntrinsics(item, parameters));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(
    ([key, item]) => [key, resolveIntrinsics(item, parameters)] as const,
  );
  const [only] = entries;
  const result = entries.length === 1 && only ? applyFunction(only[0], only[1], parameters) : undefined;
  return result ?? Object.fromEntries(entries);
}

/** Whether only CloudFormation can tell what the value is. */
export function hasIntrinsics(value: Json): boolean {
  return /\{"(Fn::\w+|Ref)":|\{\{resolve:/.test(JSON.stringify(value));
}

function applyFunction(name: string, argument: Json, parameters: StringMap): string | undefined {
  if (name === "Ref" && typeof argument === "string") return lookUp(parameters, argument);
  const [first, second] = Array.isArray(argument) ? argument : [argument];
  if (typeof first !== "string") return undefined;
  if (name === "Fn::Sub")
    return substitute(first, { ...parameters, ...(isJsonObject(second) ? second : {}) });
  if (name !== "Fn::Join" || !Array.isArray(second)) return undefined;
  const parts = second.filter((part) => typeof part !== "object");
  return parts.length === second.length ? parts.join(first) : undefined;
}

function substitute(text: string, variables: Record<string, Json>): string | undefined {
  let complete = true;
  const result = text.replace(/\$\{([^}]*)\}/g, (whole, name: string) => {
    if (name.startsWith("!")) return `\${${name.slice(1)}}`;
    const value = lookUp(variables, name);
    complete &&= value !== undefined;
    return value ?? whole;
  });
  return complete ? result : undefined;
}

function lookUp(variables: Record<string, Json>, name: string): string | undefined {
  const value = variables[name];
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}
