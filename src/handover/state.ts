import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { isNestedDeeperThan } from "../files/json.ts";
import { Failure } from "../model/failure.ts";
import { compareText, isJsonObject, type Json, type JsonObject } from "../model/json.ts";
import { callText, IDENTIFIER, type Instance, MODULE_PATH, resourceCall } from "./addresses.ts";

/* A state holds secrets, so no message here quotes it. */

export interface Resource extends Instance {
  address: string;
  /** The provider's configuration. Only a state file tells aliases apart. */
  provider?: string;
  values: JsonObject;
}

const MAX_NESTING = 200;

const identifier = z.string().regex(IDENTIFIER, "it is not a name");
const modulePath = z.string().regex(MODULE_PATH, "it is not a module's address");
const instanceKey = z.union([z.string(), z.int().nonnegative()]).nullish();
const attributes = z.custom<JsonObject>(isJsonObject, "it is not an object").nullish();
const resourceHead = { mode: z.string(), type: identifier, name: identifier };

const stateFile = z.object({
  resources: z.array(
    z.object({
      ...resourceHead,
      module: modulePath.optional(),
      provider: z.string().optional(),
      instances: z.array(z.object({ index_key: instanceKey, deposed: z.string().optional(), attributes })),
    }),
  ),
});

const shownResource = z.object({
  ...resourceHead,
  index: instanceKey,
  deposed_key: z.string().optional(),
  values: attributes,
});

interface ShownModule {
  address?: string;
  resources?: z.infer<typeof shownResource>[];
  child_modules?: ShownModule[];
}

const moduleContent = {
  resources: z.array(shownResource).optional(),
  child_modules: z.array(z.lazy((): z.ZodType<ShownModule> => childModule)).optional(),
};
const childModule = z.object({ address: modulePath, ...moduleContent });
const shownState = z.object({ values: z.object({ root_module: z.object(moduleContent) }).optional() });

function notAState(file: string, cause: string): Failure {
  const advice = "Give the output of `terraform show -json` or of `terraform state pull`.";
  return new Failure("bad-state-file", `${file} is not a Terraform state: ${cause}. ${advice}`);
}

function parseJson(text: string, file: string): unknown {
  if (text.trim() === "") throw notAState(file, "it is empty");
  if (isNestedDeeperThan(MAX_NESTING, text))
    throw notAState(file, `it is nested more than ${MAX_NESTING} levels deep`);
  try {
    return JSON.parse(text);
  } catch {
    throw notAState(file, "it is not JSON, or is cut off");
  }
}

function checked<Shape>(schema: z.ZodType<Shape>, document: unknown, file: string): Shape {
  const { data, error } = schema.safeParse(document);
  if (!error) return data;
  const [issue] = error.issues;
  throw notAState(file, `${toDotPath(issue?.path ?? [])}: ${issue?.message}`);
}

function resourceOf(instance: Instance, values: JsonObject | null | undefined, provider?: string): Resource {
  return { ...instance, address: callText(resourceCall(instance)), provider, values: values ?? {} };
}

function inStateFile({ resources }: z.infer<typeof stateFile>): Resource[] {
  return resources.flatMap(({ mode, module = "", type, name, provider, instances }) =>
    instances
      .filter(({ deposed }) => mode === "managed" && !deposed)
      .map((each) =>
        resourceOf({ module, type, name, key: each.index_key ?? undefined }, each.attributes, provider),
      ),
  );
}

function inShownModule({ address = "", resources = [], child_modules = [] }: ShownModule): Resource[] {
  const own = resources
    .filter(({ mode, deposed_key }) => mode === "managed" && !deposed_key)
    .map(({ type, name, index, values }) =>
      resourceOf({ module: address, type, name, key: index ?? undefined }, values),
    );
  return [...own, ...child_modules.flatMap(inShownModule)];
}

function resourcesIn(document: unknown, file: string): Resource[] {
  if (!isJsonObject(document)) throw notAState(file, "it is not a JSON object");
  if ("planned_values" in document) throw notAState(file, "it is a plan");
  if ("encrypted_data" in document) throw notAState(file, "it is encrypted");
  if (typeof document.format_version === "string") {
    if (!/^[01]\./.test(document.format_version)) throw notAState(file, "its format_version is after 1");
    return inShownModule(checked(shownState, document, file).values?.root_module ?? {});
  }
  if (document.version === 4) return inStateFile(checked(stateFile, document, file));
  throw notAState(file, "it has neither a format_version nor the version 4 of Terraform 0.12 and later");
}

/** The managed resources in a state file or in the output of `terraform show -json`, by address. */
export function parseState(text: string, file: string): Resource[] {
  const resources = resourcesIn(parseJson(text, file), file);
  return resources.sort((left, right) => compareText(left.address, right.address));
}

/** An attribute's text, or empty. A nested block is a list of one in the state, and is stepped through. */
export function textAt({ values }: Resource, ...path: string[]): string {
  let value: Json | undefined = values;
  for (const name of path) {
    const holder: Json | undefined = Array.isArray(value) ? value[0] : value;
    value = isJsonObject(holder) ? holder[name] : undefined;
  }
  return typeof value === "string" ? value : "";
}
