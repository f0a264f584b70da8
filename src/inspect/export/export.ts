import { clusterFact, type LiveCluster } from "../../kinds/cluster/live.ts";
import { KINDS } from "../../kinds/kinds.ts";
import { holdersOf } from "../../kinds/role/export.ts";
import { identityOfStack } from "../../kinds/role/names.ts";
import { roleAddress } from "../../kinds/role/spec.ts";
import { type ExportContext, leftOutIfForeign } from "../../kinds/common/export-draft.ts";
import { type Drafted, type ExportItem, type LeftOut, undeclarable } from "../../kinds/common/export-item.ts";
import { holdsRole } from "../../kinds/stack/status.ts";
import { addressOf } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { Failure } from "../../model/failure.ts";
import { groupBy } from "../../model/group.ts";
import { compareText } from "../../model/json.ts";
import { statedOwner } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Settle, type Snapshot } from "../../model/snapshot.ts";
import { countOf } from "../../model/words.ts";
import { type Selection, selectsNothing } from "../../planner/selection.ts";
import { Gaps } from "../gaps.ts";
import { boundRoleArns, expectListings, liveObjects } from "../live-objects.ts";
import { otherAccess } from "../other-access.ts";
import { isPartial, selected, unseenManagers } from "./select.ts";
import { successorLines, successorOf, unsharedRole } from "./successor.ts";
import { loadDraft, type Objection, planDraft, type Verification } from "./verify.ts";
import { commentLines, configLines } from "./yaml.ts";

export interface Export {
  /** False if something could not be read. */
  complete: boolean;
  /** The ClusterConfig as YAML, comments and all. */
  config: string;
  /** The address of each object that it declares. */
  exported: string[];
  leftOut: LeftOut[];
  findings: Finding[];
}

/** Named as the flags are. */
export interface ExportOptions extends Partial<Selection> {
  owner?: string;
  successor?: string;
  excludeManager?: string[];
}

interface ExportState {
  /** Only selected objects are written. */
  partial: boolean;
  cluster: LiveCluster;
  items: ExportItem[];
  leftOut: LeftOut[];
  gaps: Gaps;
  /** Access that a file has no words for, or that idrecon does not reconcile. */
  other: Finding[];
  /** Of the managers to leave out, those that no object shows. */
  unseen: Finding[];
}

/** Each step has its own `settle`, so that the reads of a later one do not replay it. */
export async function exportCluster(
  target: ClusterConfig,
  { owner: ownerFlag, include = [], exclude = [], excludeManager = [], successor }: ExportOptions,
  settle: Settle,
): Promise<Export> {
  const owner = statedOwner(ownerFlag, target);
  let progress = await settle((snapshot) =>
    draftCluster(
      { owner, excludeManager, namesRoles: successor !== undefined },
      { include, exclude },
      snapshot,
    ),
  );
  for (;;) {
    const { items } = progress;
    const loaded = loadDraft(target, items);
    const verdict: Verification = Array.isArray(loaded)
      ? { objections: loaded, warnings: new Map() }
      : await settle((snapshot) => planDraft(loaded, items, owner ?? "default", snapshot));
    if (verdict.objections.length === 0) return finish(target, progress, verdict.warnings, successor);
    progress = resolveObjections(progress, verdict.objections);
  }
}

function draftCluster(
  options: Pick<ExportContext, "owner" | "excludeManager" | "namesRoles">,
  selection: Selection,
  snapshot: Snapshot,
): ExportState {
  expectListings(snapshot);
  const cluster = snapshot.get(clusterFact);
  const gaps = new Gaps();
  const live = liveObjects(gaps, snapshot);
  const draft: ExportContext = {
    snapshot,
    cluster,
    live,
    holders: holdersOf(live, snapshot),
    gaps,
    ...options,
  };
  const ofKinds = mapTogether(Object.values(KINDS), (kind) => kind.export(draft)).flat();
  const unused = unusedRoles(
    ofKinds.filter((each) => "forms" in each),
    draft,
  );
  const drafted = selected([...ofKinds, ...unused], selection);
  if (drafted.length === 0 && selection.include.length > 0 && gaps.findings().length === 0)
    throw new Failure("nothing-selected", selectsNothing(selection.include));
  const keyOf = ({ address }: Drafted): string => address.replace(/^(service-account|role\/irsa)\//, "");
  const items = drafted
    .filter((each) => "forms" in each)
    .sort((left, right) => compareText(keyOf(left), keyOf(right)));
  const leftOut = drafted.filter((each) => "kind" in each);
  const partial = isPartial(selection);
  const other = partial ? [] : otherAccess(live.associations, gaps, snapshot).findings;
  const unseen = unseenManagers(options.excludeManager, leftOut);
  return withProviderRule({ cluster, items, leftOut, gaps, partial, other, unseen });
}

/** The stacks and made roles that nothing in the file accounts for. */
function unusedRoles(items: ExportItem[], draft: ExportContext): LeftOut[] {
  const { live, holders } = draft;
  const declared = new Set(items.map(({ address }) => address));
  const bound = new Set(boundRoleArns(live).map(principalKey));
  const dead = live.stacks.flatMap((stack) => {
    const identity = identityOfStack(stack);
    if (!identity || (stack.roleArn && holdsRole(stack.status))) return [];
    return [
      undeclarable(
        roleAddress(identity),
        `Its stack ${stack.name} is in ${stack.status}, and gives no role.`,
      ),
    ];
  });
  const unused = [...holders].flatMap(([key, { identity, roleArn, stack, tags }]) => {
    const address = identity ? roleAddress(identity) : addressOf("stack", stack?.name ?? "");
    if (declared.has(address) || bound.has(key)) return [];
    const holder = stack ? ` of the stack ${stack.name}` : "";
    return [
      leftOutIfForeign(address, tags, draft) ??
        undeclarable(address, `Nothing uses the role ${roleArn}${holder}.`),
    ];
  });
  return [...dead, ...unused];
}

/** eksctl takes iam.serviceAccounts only with `withOIDC: true`, and that would plan a provider that is not there. */
function withProviderRule(progress: ExportState): ExportState {
  if (progress.items.some(({ section }) => section === "withOIDC")) return progress;
  const reason = "It needs iam.withOIDC, and no working OIDC provider was found.";
  const dropped = progress.items.filter(({ section }) => section === "serviceAccounts");
  return {
    ...progress,
    items: progress.items.filter(({ section }) => section !== "serviceAccounts"),
    leftOut: [...progress.leftOut, ...dropped.map(({ address }) => undeclarable(address, reason))],
  };
}

/** Each item that met an objection takes its next form, or is left out. */
function resolveObjections(progress: ExportState, objections: Objection[]): ExportState {
  const first = new Map(objections.toReversed().map((objection) => [objection.item, objection]));
  const leftOut = [...progress.leftOut];
  const items = progress.items.flatMap((item): ExportItem[] => {
    const objection = first.get(item);
    if (!objection) return [item];
    const { reason, unreadable } = objection;
    if (unreadable) progress.gaps.add("whether the export matches the cluster", reason);
    const [former, next, ...later] = item.forms;
    if (next === undefined) {
      const mode = item.section === "authenticationMode" ? `The mode is ${JSON.stringify(former)}. ` : "";
      leftOut.push(undeclarable(item.address, `${mode}${unreadable ? "It was not checked. " : ""}${reason}`));
      return [];
    }
    const remarks = item.simplified
      ? item.remarks
      : [...item.remarks, `Not written in full, as that would not plan as unchanged. ${reason}`];
    return [{ ...item, forms: [next, ...later], remarks, simplified: true }];
  });
  return withProviderRule({ ...progress, items, leftOut });
}

function finish(
  target: ClusterConfig,
  progress: ExportState,
  warnings: Verification["warnings"],
  successor?: string,
): Export {
  const { cluster, gaps } = progress;
  const unread = gaps.findings();
  const leftOut = progress.leftOut.toSorted((left, right) => compareText(left.address, right.address));
  const items = progress.items.map((item) => {
    const notes = [...(warnings.get(item) ?? []), ...unsharedRole(item, successor)];
    const remarks = [...item.remarks, ...notes.map(({ message }) => message)];
    return { ...item, remarks: [...new Set(remarks)] };
  });
  const lines = [
    ...headLines(cluster, leftOut, unread),
    ...(progress.partial ? commentLines(PARTIAL) : []),
    ...successorLines(target, successor),
    ...configLines(successorOf(target, successor), items).map(({ text }) => text),
    ...leftOutLines(leftOut),
    ...otherAccessLines(progress.other),
  ];
  return {
    complete: unread.length === 0,
    config: `${lines.join("\n")}\n`,
    exported: items.map(({ address }) => address).sort(compareText),
    leftOut,
    findings: [
      ...unread,
      ...progress.unseen,
      ...leftOut.map(leftOutFinding),
      ...items.flatMap((item) => unsharedRole(item, successor)),
      ...progress.other,
    ],
  };
}

function headLines({ name, region, account }: LiveCluster, leftOut: LeftOut[], unread: Finding[]): string[] {
  const banner = [
    ...commentLines(
      "INCOMPLETE: a part of the cluster could not be read, and is missing. Do not prune with this file.",
    ),
    ...unread.flatMap(({ message }) => commentLines(message, "  ")),
    "#",
  ];
  const listed = `It leaves out ${countOf(leftOut.length, "object")}, listed at the end.`;
  return [
    ...(unread.length > 0 ? banner : []),
    ...commentLines(
      `The identity of the cluster ${name} (${region}, account ${account}), exported by idrecon.`,
    ),
    ...(leftOut.length > 0 ? commentLines(listed) : []),
  ];
}

const PARTIAL =
  "It holds only what was selected. Copy its entries into your file, and do not prune with this one.";

const LEFT_OUT_HEADINGS = {
  owned: "Left out, as EKS or another manager has them:",
  undeclarable:
    "Left out, as they cannot be declared as they are. `idrecon audit` says what to do; a prune with this file would remove those that have idrecon's mark:",
};

function leftOutLines(leftOut: LeftOut[]): string[] {
  const byKind = groupBy(leftOut, ({ kind }): string => kind);
  return Object.entries(LEFT_OUT_HEADINGS).flatMap(([kind, heading]) => {
    const entries = (byKind.get(kind) ?? []).flatMap(({ address, reason }) => [
      ...commentLines(address, "  "),
      ...commentLines(reason, "      "),
    ]);
    return entries.length > 0 ? ["", ...commentLines(heading), ...entries] : [];
  });
}

function otherAccessLines(findings: Finding[]): string[] {
  const lines = findings.flatMap(({ message }) => commentLines(message, "  "));
  return lines.length > 0 ? ["", ...commentLines("Access that idrecon does not reconcile:"), ...lines] : [];
}

function leftOutFinding({ address, kind, reason }: LeftOut): Finding {
  const message = `It is left out of the export. ${reason}`;
  if (kind === "owned") return { code: "left-out", severity: "info", address, message };
  return {
    code: "left-out",
    severity: "warning",
    address,
    message,
    fix: "Repair it, as `idrecon audit` says, and export again.",
  };
}
