import { partitionOfRegion } from "../../model/arn.ts";
import { closest } from "../../model/closest.ts";
import { statedAccount } from "../../model/config-parts.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { Position } from "../../model/plan.ts";
import { ReadContext, type SourceText } from "../context.ts";
import { type DocumentPart, partOf } from "../document.ts";
import type { Problems } from "../problems.ts";
import { identitySections, KIND } from "../schema/cluster-config.ts";
import { readWith } from "../schema/read.ts";
import {
  type Selector,
  SHARED_KIND,
  sharedHeading,
  sharedSections,
  type WrittenHeading,
} from "../schema/shared-identity.ts";
import type { ClusterVariables } from "../source.ts";
import { entryOf, isNull, type MapNode, type Node, textOf } from "../text/tree.ts";

const NOUN = `the ${SHARED_KIND}` as const;

export interface SharedDocument {
  name: string;
  at: Position;
  selector: Selector;
  selectorAt: Position;
  /** Its sections with a cluster's values in them. Without a cluster, no variable has a value. */
  read(cluster: ClusterConfig | undefined, problems: Problems): DocumentPart;
}

/** A slip in the heading must not get the document skipped, as its objects would then look undeclared. */
export function isSharedIdentity(root: MapNode): boolean {
  const kind = textOf(root, "kind") ?? "";
  if (closest(kind, [SHARED_KIND])) return true;
  const hasItsKeys = ["clusters", ...Object.keys(identitySections)].some((key) => entryOf(root, key));
  return /^idrecon/i.test(textOf(root, "apiVersion") ?? "") && kind !== KIND && hasItsKeys;
}

/** Undefined if the heading has an error, as nobody can then say whom the document is for. */
export function readShared(
  root: MapNode,
  source: SourceText,
  problems: Problems,
): SharedDocument | undefined {
  const context = new ReadContext(source, problems);
  const isHeading = ({ key }: MapNode["entries"][number]): boolean =>
    /^(?:apiVersion|kind|metadata|clusters)$/i.test(key.text);
  const heading = { ...root, entries: root.entries.filter(isHeading) };
  const { metadata, clusters }: WrittenHeading = readWith(sharedHeading, heading, NOUN, context);
  if (clusters) refuseEmptyTerms(context.nodeOf(clusters), context);
  if (!metadata?.name || !clusters || problems.errorCount > 0) return undefined;
  return {
    name: metadata.name,
    at: context.at(root),
    selector: clusters,
    selectorAt: context.at(root, "clusters"),
    read(cluster, found) {
      const own = new ReadContext({ ...source, cluster: cluster ? variablesOf(cluster) : new Map() }, found);
      const part = partOf(readWith(sharedSections, root, NOUN, own), root, own);
      return { ...part, managedNodeGroups: [], fargateProfiles: [] };
    },
  };
}

/** Elsewhere a key with nothing under it counts as omitted. Here that would select more clusters. */
function refuseEmptyTerms(selector: Node, context: ReadContext): void {
  for (const { key, value } of selector.kind === "map" ? selector.entries : []) {
    if (!isNull(value)) continue;
    const message = `clusters.${key.text} is empty. Fill it in, or write names: ["*"] for every cluster.`;
    context.error("missing-field", context.at(key), message);
  }
}

export function selects({ names, tags = {} }: Selector, cluster: ClusterConfig): boolean {
  const hasTag = ([key, glob]: [string, string]): boolean =>
    Object.hasOwn(cluster.tags, key) && matchesGlob(glob, cluster.tags[key] ?? "");
  const isNamed = names?.some((glob) => matchesGlob(glob, cluster.name)) ?? true;
  return isNamed && Object.entries(tags).every(hasTag);
}

function variablesOf(cluster: ClusterConfig): ClusterVariables {
  return new Map([
    ["name", cluster.name],
    ["region", cluster.region],
    ["partition", partitionOfRegion(cluster.region)],
    ["account", statedAccount(cluster) ?? ""],
    ...Object.entries(cluster.tags).map(([key, value]): [string, string] => [`tags.${key}`, value]),
  ]);
}
