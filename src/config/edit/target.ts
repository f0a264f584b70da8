import { ReadContext } from "../context.ts";
import { type DocumentPart, readDocument } from "../document.ts";
import { Problems } from "../problems.ts";
import { clusterOf, isClusterConfig } from "../read-source.ts";
import type { Environment } from "../source.ts";
import { locator } from "../text/positions.ts";
import { entryOf, type MapNode, type Node } from "../text/tree.ts";
import type { EditableFile, Path } from "./editable-file.ts";

export interface ClusterName {
  name: string;
  region: string;
}

/** One of the cluster's documents as it is now. With no errors in it, the part's lists line up with the tree's. */
export interface EditTarget {
  file: EditableFile;
  document: number;
  root: MapNode;
  part: DocumentPart;
}

export function targetsIn(
  files: EditableFile[],
  cluster: ClusterName,
  env: Environment | undefined,
): EditTarget[] {
  return files.flatMap((file) =>
    file.documents.flatMap(({ root }, document) => {
      const { name, region } = clusterOf(root, env);
      if (!isClusterConfig(root) || name !== cluster.name || region !== cluster.region) return [];
      const source = { text: file.text, locate: locator(file.source.name, file.text), env };
      return [{ file, document, root, part: readDocument(root, new ReadContext(source, new Problems())) }];
    }),
  );
}

/** The first document that has the first of these sections, or else the next, or else any. */
export function firstWith(
  targets: EditTarget[],
  ...sections: (keyof DocumentPart)[]
): EditTarget | undefined {
  const fitting = sections.map((section) => targets.find(({ part }) => part[section] !== undefined));
  return fitting.find((target) => target !== undefined) ?? targets[0];
}

export function nodeAt(root: Node, path: Path): Node | undefined {
  return path.reduce<Node | undefined>((node, step) => {
    if (typeof step === "string") return entryOf(node, step)?.value;
    return node?.kind === "list" ? node.items[step] : undefined;
  }, root);
}
