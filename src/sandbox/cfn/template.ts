import { parse, type Tags as YamlTags } from "yaml";
import { validationError } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import { asList, fieldAt, isDocument, parseDocument } from "../core/values.ts";

export interface Template {
  description?: string;
  parameters: Document;
  resources: Map<string, Document>;
  outputs: Document;
}

const SECTIONS = [
  "AWSTemplateFormatVersion",
  "Description",
  "Metadata",
  "Parameters",
  "Resources",
  "Outputs",
];

const SHORT_TAGS: YamlTags = ["Ref", "Sub", "Join", "GetAtt"].flatMap((name): YamlTags => {
  const key = name === "Ref" ? name : `Fn::${name}`;
  return [
    { tag: `!${name}`, resolve: (text: string) => ({ [key]: text }) },
    { tag: `!${name}`, collection: "seq", resolve: (list) => ({ [key]: list.toJSON() }) },
  ];
});

function formatError(detail: string): Error {
  return validationError(`Template format error: ${detail}`);
}

export function parseBody(body: string): Document {
  try {
    const root: unknown = parseDocument(body) ?? parse(body, { logLevel: "error", customTags: SHORT_TAGS });
    if (isDocument(root)) return root;
  } catch {
    throw formatError("JSON or YAML not well-formed.");
  }
  throw formatError("unsupported structure.");
}

export function parseTemplate(body: string): Template {
  const root = parseBody(body);
  const unknown = Object.keys(root).find((key) => !SECTIONS.includes(key));
  if (unknown) throw validationError(`Invalid template property or properties [${unknown}]`);
  const section = (name: string) => (isDocument(root[name]) ? root[name] : {});
  const resources = new Map<string, Document>();
  for (const [id, resource] of Object.entries(section("Resources"))) {
    if (!/^[A-Za-z0-9]+$/.test(id)) throw formatError(`Resource name ${id} is non alphanumeric.`);
    if (!isDocument(resource)) throw formatError(`[/Resources/${id}] resource definition is malformed`);
    resources.set(id, resource);
  }
  if (resources.size === 0) throw formatError("At least one Resources member must be defined.");
  const description = typeof root.Description === "string" ? root.Description : undefined;
  return { description, parameters: section("Parameters"), resources, outputs: section("Outputs") };
}

/** Gives the value of `Name` or `Name.Attribute`. */
export type Lookup = (reference: string) => string;

function substitute(argument: unknown, lookup: Lookup): string {
  const [text, variables] = asList(argument);
  if (typeof text !== "string") throw validationError("Template error: Fn::Sub needs a string.");
  return text.replace(/\$\{([^}]*)\}/g, (_match, name: string) => {
    if (name.startsWith("!")) return `\${${name.slice(1)}}`;
    return isDocument(variables) && Object.hasOwn(variables, name)
      ? String(resolve(variables[name], lookup))
      : lookup(name);
  });
}

/** Replaces the intrinsic functions in a value. */
export function resolve(value: unknown, lookup: Lookup): unknown {
  if (Array.isArray(value)) return value.map((item) => resolve(item, lookup));
  if (typeof value === "string") return value.replace(/\{\{resolve:[^}]*\}\}/g, "resolved-secret");
  if (!isDocument(value)) return value;
  const fields = Object.entries(value);
  const [name = "", argument] = fields.length === 1 ? (fields[0] ?? []) : [];
  if (name === "Ref" || name === "Fn::GetAtt") return lookup(asList(argument).join("."));
  if (name === "Fn::Sub") return substitute(argument, lookup);
  if (name === "Fn::Join") {
    const [separator, items] = asList(resolve(argument, lookup));
    return asList(items).join(String(separator));
  }
  if (name.startsWith("Fn::")) throw validationError(`Template error: the sandbox does not model ${name}.`);
  return Object.fromEntries(fields.map(([key, item]) => [key, resolve(item, lookup)]));
}

/** Logical ids with each after those it refers to. Refuses a reference to nothing, and a circle. */
export function creationOrder(template: Template, isVariable: (name: string) => boolean): string[] {
  const ordered = new Set<string>();
  const visit = (reference: string, trail: string[]): string => {
    const [id = ""] = reference.split(".");
    if (isVariable(reference) || ordered.has(id)) return "";
    const resource = template.resources.get(id);
    if (!resource)
      throw formatError(`Unresolved resource dependencies [${id}] in the Resources block of the template`);
    if (trail.includes(id))
      throw validationError(`Circular dependency between resources: [${trail.join(", ")}]`);
    const follow = (other: unknown) => visit(String(other), [...trail, id]);
    asList(resource.DependsOn).forEach(follow);
    resolve(resource.Properties, follow);
    ordered.add(id);
    return "";
  };
  for (const id of template.resources.keys()) visit(id, []);
  resolve(template.outputs, (reference) => visit(reference, []));
  return [...ordered];
}

/** The capability that a template needs, if any. */
export function neededCapability(template: Template): string | undefined {
  const iam = [...template.resources.values()].filter(({ Type }) => String(Type).startsWith("AWS::IAM::"));
  if (iam.some((resource) => fieldAt(resource, "Properties.RoleName"))) return "CAPABILITY_NAMED_IAM";
  return iam.length > 0 ? "CAPABILITY_IAM" : undefined;
}
