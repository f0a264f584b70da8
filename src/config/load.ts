import { parseArn } from "../model/arn.ts";
import type { ClusterConfig } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import type { Finding, RunError } from "../model/plan.ts";
import type { DocumentPart } from "./document.ts";
import { emptyFileWarnings } from "./empty-files.ts";
import { MAX_ERRORS } from "./limits.ts";
import { mergeParts } from "./merge.ts";
import { Problems } from "./problems.ts";
import { type ReadResult, readSource } from "./read-source.ts";
import { API_VERSION, KIND } from "./schema/cluster-config.ts";
import { SharedDocuments } from "./shared/shared-documents.ts";
import type { LoadOptions, Source } from "./source.ts";

export type { LoadOptions, Source } from "./source.ts";

export interface Loaded {
  clusters: ClusterConfig[];
  /** The documents that each cluster is made of: its own, then the shared ones. */
  parts: Map<ClusterConfig, DocumentPart[]>;
  /** Warnings that are about no one cluster. */
  findings: Finding[];
  /** A document could not be told to belong to any cluster, so those that loaded may lack its items. */
  isPartial: boolean;
  errors: RunError[];
}

function noClusterConfig(name: string): RunError {
  const message = `${name} holds no ClusterConfig. Give a file with "apiVersion: ${API_VERSION}" and "kind: ${KIND}".`;
  return { code: "no-cluster-config", message, file: name, line: 1, column: 1 };
}

/** Each input as the user named it, a file or a folder, must hold a ClusterConfig or a SharedIdentity. */
function readAll(sources: Source[], options: LoadOptions): { readings: ReadResult[]; errors: RunError[] } {
  const empty = new Set(sources.map(({ name, folder }) => folder ?? name));
  const readings = sources.flatMap((source) => {
    const found = readSource(source, options);
    if (found.length > 0) empty.delete(source.folder ?? source.name);
    return found;
  });
  if (readings.every(({ shared }) => shared))
    for (const { name, folder } of sources) empty.add(folder ?? name);
  return { readings, errors: Array.from(empty, noClusterConfig) };
}

function byCluster(readings: ReadResult[]): ReadResult[][] {
  const groups = groupBy(readings, (reading) =>
    reading.name && reading.region ? `${reading.name} ${reading.region}` : reading,
  );
  return [...groups.values()].flatMap(byAccount);
}

/** Clusters of one name and region are told apart by account only if every one of their documents says its own. */
function byAccount(namesakes: ReadResult[]): ReadResult[][] {
  const accountOf = ({ part }: ReadResult): string | undefined =>
    part?.expectAccount?.value ?? parseArn(part?.assumeRoleArn?.value ?? "")?.account;
  const groups = groupBy(namesakes, accountOf);
  return groups.has(undefined) ? [namesakes] : [...groups.values()];
}

function inFileOrder(errors: RunError[], sources: Source[]): RunError[] {
  const byFile = groupBy(errors, ({ file }) => file);
  const files = new Set([...sources.map(({ name }) => name), ...byFile.keys()]);
  return [...files].flatMap((file) => {
    const ofFile: RunError[] = byFile.get(file) ?? [];
    ofFile.sort(
      (left, right) => (left.line ?? 0) - (right.line ?? 0) || (left.column ?? 0) - (right.column ?? 0),
    );
    const firstHidden = ofFile[MAX_ERRORS];
    if (!firstHidden) return ofFile;
    const message = `${ofFile.length - MAX_ERRORS} more errors are not listed. Correct those above and run again.`;
    return [...ofFile.slice(0, MAX_ERRORS), { ...firstHidden, code: "too-many-errors", message }];
  });
}

/** Reads every ClusterConfig in the sources. A cluster with an error in any of its documents is left out. */
export function loadConfigs(sources: Source[], options: LoadOptions = {}): Loaded {
  const { readings, errors: inputErrors } = readAll(sources, options);
  const errors = [inputErrors];
  const ofInput = emptyFileWarnings(sources);
  const shared = new SharedDocuments(readings.flatMap((reading) => reading.shared ?? []));
  const loaded = new Map<ClusterConfig, DocumentPart[]>();
  const named: ClusterConfig[] = [];
  // A document whose region is unreadable may belong to any cluster of its name.
  const inDoubt = new Set(readings.filter(({ region }) => region === undefined).map(({ name }) => name));

  for (const group of byCluster(readings.filter((reading) => !reading.shared))) {
    const ofReadings = group.map((reading) => reading.problems);
    errors.push(ofReadings.flatMap((each) => each.errors));
    const [first, ...others] = group.flatMap(({ part }) => part ?? []);
    if (!first) continue;
    const parts: [DocumentPart, ...DocumentPart[]] = [first, ...others];
    const ofMerge = new Problems();
    const own = { config: mergeParts(parts, ofMerge), parts, problems: ofMerge };
    errors.push(ofMerge.errors);
    named.push(own.config);
    if ([...ofReadings, ofMerge].some((each) => each.errorCount > 0) || inDoubt.has(own.config.name))
      continue;

    const joined = shared.join(own, parts);
    if (joined.problems.errorCount > 0) continue;
    const problems = [...ofReadings, joined.problems];
    const findings = [...ofInput, ...problems.flatMap((each) => each.findings)];
    const namedActions = problems.flatMap((each) => each.actions);
    loaded.set({ ...joined.config, findings, namedActions }, joined.parts);
  }
  const ofShared = shared.conclude(named);
  const ofHeadings = readings.flatMap((reading) => (reading.shared ? reading.problems.findings : []));
  return {
    clusters: [...loaded.keys()],
    parts: loaded,
    isPartial: readings.some((reading) => !reading.shared && !reading.part?.name),
    findings: [...ofHeadings, ...ofShared.findings],
    errors: inFileOrder([...errors, ofShared.errors].flat(), sources),
  };
}
