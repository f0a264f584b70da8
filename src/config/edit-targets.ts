import type { ConfigEdit } from "../model/config-edit.ts";
import { addEntries, removeMappings, setMode } from "./edit/access.ts";
import { EditableFile, type Operation } from "./edit/editable-file.ts";
import { addonIrsa, dropAssociations, setWithOidc, useIrsa } from "./edit/irsa.ts";
import { addonPodIdentity, listAddons, statePolicies, usePodIdentity } from "./edit/pod-identity.ts";
import { type FileSection, replaceSections, sectionsOf } from "./edit/sections.ts";
import { type ClusterName, type EditTarget, targetsIn } from "./edit/target.ts";
import { notEditable, withinLimits } from "./edit/values.ts";
import { MAX_BYTES, refuseOversized } from "./limits.ts";
import { loadConfigs } from "./load.ts";
import type { LoadOptions, Source } from "./source.ts";
import { decodeYaml } from "./text/encoding.ts";

/** What one document needs, given all of the cluster's. */
type Pass = (target: EditTarget, targets: EditTarget[]) => Operation[];

/** All edits of a type go in one pass, as the file is parsed again after each. */
function passesFor(edits: ConfigEdit[]): Pass[] {
  function pass<Type extends ConfigEdit["type"]>(
    type: Type,
    plan: (
      target: EditTarget,
      targets: EditTarget[],
      edits: Extract<ConfigEdit, { type: Type }>[],
    ) => Operation[],
  ): Pass[] {
    const ofType = edits.filter((edit): edit is Extract<ConfigEdit, { type: Type }> => edit.type === type);
    return ofType.length > 0 ? [(target, targets) => plan(target, targets, ofType)] : [];
  }
  return [
    ...pass("use-pod-identity", usePodIdentity),
    ...pass("use-pod-identity", statePolicies),
    ...pass("list-addon", listAddons),
    ...pass("addon-pod-identity", addonPodIdentity),
    ...pass("addon-pod-identity", statePolicies),
    ...pass("set-with-oidc", setWithOidc),
    ...pass("use-irsa", dropAssociations),
    ...pass("use-irsa", (target, _targets, ofType) => useIrsa(target, ofType)),
    ...pass("addon-irsa", (target, _targets, ofType) => addonIrsa(target, ofType)),
    ...pass("set-authentication-mode", setMode),
    ...pass("add-access-entry", addEntries),
    ...pass("remove-mapping", (target, _targets, ofType) => removeMappings(target, ofType)),
  ];
}

function isNameless({ clusters }: FileSection): boolean {
  return clusters.every(({ name }) => name === undefined);
}

/** `files` holds the sections, and is parsed only for the sake of an error's line number. */
function requireValid(sections: Source[], files: Source[], options: LoadOptions, tense: string): void {
  const [inSection] = loadConfigs(sections, options).errors;
  if (!inSection) return;
  const { errors } = loadConfigs(files, options);
  const error =
    errors.find(({ file, code }) => file === inSection.file && code === inSection.code) ?? inSection;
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
  const isOwn = ({ clusters }: FileSection): boolean =>
    clusters.some(({ name, region }) => name === cluster.name && region === cluster.region);
  const own = sources.flatMap((source) => sectionsOf(source, env).filter(isOwn));
  if (own.length === 0) {
    const names = sources.map(({ name }) => name).join(", ");
    throw notEditable(names, `it has no ClusterConfig for ${cluster.name} in ${cluster.region}`);
  }
  // A part that names no cluster may be a piece of this one's, cut off by a stray `---`.
  const related = sources
    .map((source) => sectionsOf(source, env))
    .filter((sections) => sections.some(isOwn))
    .flatMap((sections) => sections.filter((section) => isOwn(section) || isNameless(section)));
  requireValid(
    related.map(({ source }) => source),
    sources,
    options,
    "has",
  );

  const editable = new Map(
    own.map((section) => [section, new EditableFile(section.source, env !== undefined)]),
  );
  const files = [...editable.values()];
  for (const pass of passesFor(edits)) {
    const targets = targetsIn(files, cluster, env);
    const planned = targets.map((target) => ({ target, operations: pass(target, targets) }));
    for (const { target, operations } of planned) target.file.apply(target.document, operations);
  }
  const changed = [...editable].filter(([, file]) => file.isChanged);
  const replacements = new Map(changed.map(([section, file]) => [section, file.toSource()]));
  const results = sources.map((source) => replaceSections(source, replacements, env));
  requireValid(
    files.map((file) => file.toSource()),
    results,
    options,
    "would have",
  );
  return results.filter((result, index) => result !== sources[index]).map(requireWithinLimits);
}

function requireWithinLimits(file: Source): Source {
  if (file.bytes.length > MAX_BYTES) throw notEditable(file.name, "it would be past a limit (too-large)");
  withinLimits(file.name, () => refuseOversized(decodeYaml(file.bytes).text));
  return file;
}
