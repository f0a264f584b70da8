import * as z from "zod";
import { closest } from "../../model/closest.ts";
import { type Fault, quote } from "../problems.ts";
import { clusterConfig } from "./cluster-config.ts";
import { optionsOf } from "./fields.ts";

export function unwrap(schema: z.ZodType): z.ZodType {
  return schema instanceof z.ZodOptional ? (schema.unwrap() as z.ZodType) : schema;
}

export function isIgnored(schema: z.ZodType): boolean {
  return unwrap(schema) instanceof z.ZodUnknown;
}

/** One idea under the names that eksctl's sections, and their neighbours, give it. */
const SYNONYMS = [
  ["attachRoleARN", "roleARN", "serviceAccountRoleARN", "principalARN", "arn", "userARN"],
  ["attachPolicyARNs", "permissionPolicyARNs", "policyARNs", "accessPolicies", "policies"],
  ["attachPolicy", "permissionPolicy", "inlinePolicy"],
  ["permissionsBoundary", "permissionsBoundaryARN"],
  ["serviceAccountName", "serviceAccount", "name"],
  ["kubernetesGroups", "groups"],
  ["kubernetesUsername", "username"],
  ["serviceAccounts", "iamServiceAccounts"],
];

function synonymAmong(word: string, known: string[]): string | undefined {
  const group = SYNONYMS.find((names) => names.some((name) => name.toLowerCase() === word.toLowerCase()));
  return group?.find((name) => known.includes(name));
}

function* identityKeys(outer: z.ZodType, path: string): Generator<[name: string, parent: string]> {
  const schema = unwrap(outer);
  if (schema instanceof z.ZodArray) yield* identityKeys(schema.element as z.ZodType, `${path}[]`);
  if (!(schema instanceof z.ZodObject)) return;
  for (const [name, field] of Object.entries<z.ZodType>(schema.shape)) {
    if (isIgnored(field)) continue;
    yield [name.toLowerCase(), path];
    yield* identityKeys(field, path ? `${path}.${name}` : name);
  }
}

let keyParents: [name: string, parent: string][] | undefined;

/** Where an identity key of this name belongs. */
export function validParentsOf(key: string): string[] {
  keyParents ??= [...identityKeys(clusterConfig, ""), ["iamserviceaccounts", "iam, as serviceAccounts"]];
  const lower = key.toLowerCase();
  return keyParents
    .filter(([name]) => name === lower)
    .map(([, parent]) => (parent ? `under ${parent}` : "at the top level"));
}

// Too common to be taken for an identity key that has strayed.
const EVERYDAY_WORD =
  /^(?:name|namespaces?|region|version|tags|labels|annotations|type|account|configurationValues)$/i;

/** Explains a key that its mapping does not have. An `ignored-field` is only a warning. */
export function judgeUnknownKey(key: string, schema: z.ZodObject, where: string, isOpen: boolean): Fault {
  const names = Object.keys(schema.shape);
  const read = names.filter((name) => !isIgnored(schema.shape[name]));
  const unknown = `${quote(key)} is not a key of ${where}.`;
  const isEveryday = isOpen && EVERYDAY_WORD.test(key);

  const synonym = synonymAmong(key, read);
  if (synonym) return { code: "unknown-key", message: `${unknown} Did you mean "${synonym}"?` };

  const places = isEveryday || optionsOf(schema).standsAlone ? [] : validParentsOf(key);
  if (places.length > 0) {
    const message = `${unknown} It belongs ${places.slice(0, 3).join(" or ")}: move it, or check its indentation.`;
    return { code: "misplaced-key", message };
  }

  const near = closest(key, names);
  const nearIdentity = near !== undefined && read.includes(near) && !EVERYDAY_WORD.test(near);
  if (near && (nearIdentity || !isOpen))
    return { code: "unknown-key", message: `${unknown} Did you mean "${near}"?` };
  if (!isOpen)
    return { code: "unknown-key", message: `${unknown} Remove it, or use one of: ${read.join(", ")}.` };
  return {
    code: "ignored-field",
    message: `${unknown} It is ignored.${near ? ` Did you mean "${near}"?` : ""}`,
  };
}
