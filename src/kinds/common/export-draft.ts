import type { Gaps } from "../../inspect/gaps.ts";
import type { LiveObjects } from "../../inspect/live-objects.ts";
import type { Address } from "../../model/address.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { compareText, type StringMap } from "../../model/json.ts";
import { managersByTags, namesManager, type Tool } from "../../model/managers.ts";
import { controllerOf, OWNER_MARK } from "../../model/ownership.ts";
import { shellWord } from "../../model/shell.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { LiveCluster } from "../cluster/live.ts";
import type { HeldRole } from "../role/export.ts";
import { type LeftOut, owned } from "./export-item.ts";

/** What each part of an export is drafted from. */
export interface ExportContext {
  snapshot: Snapshot;
  cluster: LiveCluster;
  live: LiveObjects;
  holders: Map<string, HeldRole>;
  gaps: Gaps;
  owner: string | undefined;
  /** Each made role gets its `roleName`, a generated one too. */
  namesRoles: boolean;
  excludeManager: string[];
}

const BOOKKEEPING =
  /^(aws:|idrecon\/|alpha\.eksctl\.io\/|eksctl\.cluster\.k8s\.io\/|kubectl\.kubernetes\.io\/)/i;

/** The tags, labels or annotations that a person chose, and that `keeps` accepts. */
export function userMarks(
  marks: StringMap,
  keeps: (key: string, value: string) => boolean = () => true,
): StringMap | undefined {
  const entries = Object.entries(marks).filter(([key, value]) => !BOOKKEEPING.test(key) && keeps(key, value));
  return unlessEmpty(Object.fromEntries(entries.sort(([left], [right]) => compareText(left, right))));
}

/** What has idrecon's mark is idrecon's, whatever tags an earlier manager left on it. */
export function excludedManager(marks: StringMap, draft: ExportContext, tool?: Tool): string | undefined {
  const managers = OWNER_MARK in marks ? ["idrecon"] : [...managersByTags(marks), ...(tool ? [tool] : [])];
  return managers.find((manager) => draft.excludeManager.some((name) => namesManager(name, manager)));
}

/** With no `owner` given, every idrecon owner's objects are exported. `tool` is a Kubernetes object's. */
export function leftOutIfForeign(
  address: Address,
  marks: StringMap,
  draft: ExportContext,
  tool?: Tool,
): LeftOut | undefined {
  const manager = excludedManager(marks, draft, tool);
  if (manager) return { ...owned(address, `${manager} manages it.`), manager };
  const { owner } = draft;
  const controller = controllerOf(marks);
  if (controller) return owned(address, `${controller} manages it.`);
  const marked = marks[OWNER_MARK];
  const isAnothers = owner !== undefined && marked !== undefined && marked !== owner;
  return isAnothers ? owned(address, `It has the mark of the idrecon owner "${marked}".`) : undefined;
}

export function ownerRemarks(marks: StringMap, owner: string | undefined): string[] {
  const marked = marks[OWNER_MARK] ?? "default";
  return owner !== undefined || marked === "default"
    ? []
    : [`Changing it takes --owner ${shellWord(marked)}.`];
}
