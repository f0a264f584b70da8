import type { ConfigEdit } from "../model/config-edit.ts";
import { addEntries, removeMappings, setMode } from "./edit/access.ts";
import { EditableFile, type Operation } from "./edit/editable-file.ts";
import { addonPodIdentity, listAddons, usePodIdentity } from "./edit/pod-identity.ts";
import { type ClusterName, type Target, targetsIn } from "./edit/target.ts";
import { notEditable } from "./edit/values.ts";
import { loadConfigs } from "./load.ts";
import { readSource } from "./read-source.ts";
import type { LoadOptions, Source } from "./source.ts";

/** What one document needs, given all of the cluster's. */
type Pass = (target: Target, targets: Target[]) => Operation[];

/** All edits of a type go in one pass, as the file is parsed again after each. */
function passesFor(edits: ConfigEdit[]): Pass[] {
  function pass<Type extends ConfigEdit["type"]>(
    type: Type,
    plan: (target: Target, targets: Target[], edits: Extract<ConfigEdit, { type: Type }>[]) => Operation[],
  ): Pass[] {
    const ofType = edits.filter((edit): edit is Extract<ConfigEdit, { type: Type }> => edit.type === type);
    return ofType.length > 0 ? [(target, targets) => plan(target, targets, ofType)] : [];
  }
  return [
    ...pass("use-pod-identity", usePodIdentity),
    ...pass("list-addon", listAddons),
    ...pass("addon-pod-identity", addonPodIdentity),
    ...pass("set-authentication-mode", setMode),
    ...pass("add-access-entry", addEntries),
    ...pass("remove-mapping", (target, _targets, ofType) => removeMappings(target, ofType)),
  ];
}

function requireValid(sources: Source[], options: LoadOptions, tense: string): void {
  const [error] = loadConfigs(sources, options).errors;
  if (!error) return;
  const cause = `it ${tense} an error on line ${error.line}: ${error.message.replace(/\.$/, "")}`;
  throw notEditable(error.file ?? "The file", cause);
}

/**
 * Makes the edits in a cluster's documents, and returns the sources that changed. Each edit goes to the document that
 * holds its entry, and an addition to the first that has its section. Throws a `Failure` rather than change any wrongly.
 */
export function editSources(
  sources: Source[],
  cluster: ClusterName,
  edits: ConfigEdit[],
  options: LoadOptions = {},
): Source[] {
  if (edits.length === 0) return [];
  const { env } = options;
  const own = sources.filter((source) =>
    readSource(source, env).some(({ name, region }) => name === cluster.name && region === cluster.region),
  );
  if (own.length === 0) {
    const names = sources.map(({ name }) => name).join(", ");
    throw notEditable(names, `it has no ClusterConfig for ${cluster.name} in ${cluster.region}`);
  }
  requireValid(own, options, "has");

  const files = own.map((source) => new EditableFile(source, env !== undefined));
  for (const pass of passesFor(edits)) {
    const targets = targetsIn(files, cluster, env);
    const planned = targets.map((target) => ({ target, operations: pass(target, targets) }));
    for (const { target, operations } of planned) target.file.apply(target.document, operations);
  }
  const results = files.map((file) => file.toSource());
  requireValid(results, options, "would have");
  return results.filter((_, index) => files[index]?.isChanged);
}
