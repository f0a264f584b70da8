import { itemsIn } from "../../model/config-items.ts";
import type { ClusterConfig, SharedOrigins } from "../../model/config.ts";
import { matchesGlob } from "../../model/glob.ts";
import { groupBy } from "../../model/group.ts";
import { compareText } from "../../model/json.ts";
import type { Position, RunError } from "../../model/plan.ts";
import { someOf } from "../../model/words.ts";
import type { DocumentPart } from "../document.ts";
import { mergeParts } from "../merge.ts";
import { Problems, quote, showPosition } from "../problems.ts";
import { type SharedDocument, selects } from "./document.ts";
import { withoutOverridden } from "./overrides.ts";

export interface Joined {
  config: ClusterConfig;
  /** The cluster's own, then the shared ones. */
  parts: DocumentPart[];
  problems: Problems;
}

/** A run's SharedIdentity documents, and what comes of giving them to its clusters. */
export class SharedDocuments {
  readonly #documents: SharedDocument[];
  readonly #read = new Set<SharedDocument>();
  readonly #failures: { cluster: string; fault: string; error: RunError }[] = [];

  constructor(documents: SharedDocument[]) {
    // Of two that say the same, the first marks the object, whatever the order of the files.
    this.#documents = documents.toSorted((left, right) => compareText(left.name, right.name));
  }

  /** Adds the documents that select a cluster to `own`, the result of its `parts` alone. */
  join(own: Joined, parts: [DocumentPart, ...DocumentPart[]]): Joined {
    if (this.#documents.length === 0) return own;
    const problems = new Problems();
    const sharing: SharedOrigins = { documents: this.#documents.map(({ name }) => name), origins: new Map() };
    const shared = this.#documents
      .filter(({ selector }) => selects(selector, own.config))
      .map((document) => {
        this.#read.add(document);
        const part = withoutOverridden(document.read(own.config, problems), parts, own.config, problems);
        for (const { at } of itemsIn(part)) sharing.origins.set(at, document.name);
        return part;
      });
    const config = { ...mergeParts([...parts, ...shared], problems), sharing };
    this.#record(config.name, problems.errors);
    return { config, parts: [...parts, ...shared], problems };
  }

  /** One fault reads differently for each cluster, so it is known by its place and its code. */
  #record(cluster: string, errors: RunError[]): void {
    const byPlace = groupBy(errors, (error) => `${showPosition(error as Position)} ${error.code}`);
    for (const [place, found] of byPlace) {
      for (const [index, error] of found.entries())
        this.#failures.push({ cluster, fault: `${place} ${index}`, error });
    }
  }

  /** Once every cluster has been joined: each error once, and the warnings that are about no one cluster. */
  conclude(clusters: ClusterConfig[]): Pick<Problems, "errors" | "findings"> {
    const problems = new Problems();
    for (const [index, document] of this.#documents.entries()) {
      const previous = this.#documents[index - 1];
      if (previous?.name === document.name) {
        const message = `The SharedIdentity at ${showPosition(previous.at)} is named ${document.name} too. Rename one: the name marks its objects.`;
        problems.error("conflict", document.at, message);
      }
      warnOfIdleSelector(document, clusters, problems);
    }
    const unread = this.#documents.filter((document) => !this.#read.has(document));
    const errors = [...problems.errors, ...unread.flatMap(errorsForAnyCluster), ...this.#foldedErrors()];
    return { errors, findings: problems.findings };
  }

  #foldedErrors(): RunError[] {
    return [...groupBy(this.#failures, ({ fault }) => fault).values()].flatMap((failures) => {
      const clusters = failures.map(({ cluster }) => cluster);
      const whom = `${clusters.length > 1 ? "clusters" : "cluster"} ${someOf(clusters)}`;
      return failures
        .slice(0, 1)
        .map(({ error }) => ({ ...error, message: `For the ${whom}: ${error.message}` }));
    });
  }
}

function errorsForAnyCluster(document: SharedDocument): RunError[] {
  const problems = new Problems();
  document.read(undefined, problems);
  return problems.errors.filter(({ code }) => code !== "unset-variable");
}

function warnOfIdleSelector(document: SharedDocument, clusters: ClusterConfig[], problems: Problems): void {
  const { name, selector, selectorAt } = document;
  const warn = (message: string): void => problems.warn("selects-nothing", selectorAt, message);
  if (!clusters.some((cluster) => selects(selector, cluster))) {
    warn(`The SharedIdentity ${name} selects none of this run's clusters. Check its names and tags.`);
    return;
  }
  for (const glob of selector.names ?? []) {
    if (!clusters.some((cluster) => matchesGlob(glob, cluster.name)))
      warn(`${quote(glob)} matches none of this run's clusters. Correct it, or remove it.`);
  }
}
