import { loadConfigs } from "../../config/load.ts";
import type { ExportItem } from "../../kinds/common/export-item.ts";
import { onlyClearsStack } from "../../kinds/stack/clear.ts";
import { type Address, addressOf, AUTH_MODE, kindOf, workloadInAddress } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { type Decision, defaultOptions, UNREADABLE } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { declaredGoals } from "../../planner/goals/declared.ts";
import { decideGoal } from "../../planner/plan-steps.ts";
import { NOT_CHECKED } from "../link.ts";
import { configLines } from "./yaml.ts";

/* Checks an export with the real loader and planner, so that its plan is sure to be empty. */

/** Why an item cannot be written in its present form. */
export interface Objection {
  item: ExportItem;
  reason: string;
  unreadable?: boolean;
}

export interface Verification {
  objections: Objection[];
  /** What the planner warns of, such as a policy attached behind a stack. */
  warnings: Map<ExportItem, Finding[]>;
}

export function loadDraft(target: ClusterConfig, items: ExportItem[]): ClusterConfig | Objection[] {
  const lines = configLines(target, items);
  const bytes = new TextEncoder().encode(lines.map(({ text }) => text).join("\n"));
  const { clusters, errors } = loadConfigs([{ name: "export", bytes }]);
  if (clusters[0]) return clusters[0];
  const objections = errors.flatMap(({ code, line = 0, message }): Objection[] => {
    const item = code === "too-many-errors" ? undefined : lines[line - 1]?.item;
    const cause = message.replace(/^\S+\[\d+\]\./, "");
    return item ? [{ item, reason: `A file cannot hold it: ${firstSentence(cause)}` }] : [];
  });
  if (objections.length === 0) throw new Error(`the export cannot be loaded (${errors[0]?.message})`);
  return objections;
}

export function planDraft(
  config: ClusterConfig,
  items: ExportItem[],
  owner: string,
  snapshot: Snapshot,
): Verification {
  const options = defaultOptions({ owner });
  const itemAt = finder(items);
  const goalSet = declaredGoals(config, options, true, snapshot);
  const decided = mapTogether(goalSet.goals, (goal) => ({
    goal,
    decision: decideGoal(goal, snapshot, false),
  }));
  const verdict: Verification = { objections: [], warnings: new Map() };

  // A role that differs makes its users differ, so its own objection is the one to tell.
  const isRole = ({ goal }: (typeof decided)[number]): number => Number(kindOf(goal.address) === "role");
  for (const { goal, decision } of decided.toSorted((left, right) => isRole(right) - isRole(left))) {
    // Stating the mode has a plan repair the access of every node group and Fargate profile.
    const isRepair = goal.aliases?.includes(AUTH_MODE) ?? false;
    const item = itemAt(isRepair ? AUTH_MODE : goal.address);
    if (!item) continue;
    // Clearing a dead stack is no objection: every form of the entry would plan it.
    if (decision.action !== "none" && !onlyClearsStack(decision)) {
      const unreadable = decision.blocked?.code === UNREADABLE;
      verdict.objections.push({ item, reason: objectionTo(goal.address, decision, isRepair), unreadable });
    }
    const warnings = decision.findings.filter(({ severity }) => severity !== "info");
    verdict.warnings.set(item, [...(verdict.warnings.get(item) ?? []), ...warnings]);
  }

  const mode = itemAt(AUTH_MODE);
  const unread = goalSet.findings.find(({ code }) => code === NOT_CHECKED);
  if (mode && unread) verdict.objections.push({ item: mode, reason: unread.message, unreadable: true });
  return verdict;
}

function finder(items: ExportItem[]): (address: Address) => ExportItem | undefined {
  const byAddress = new Map(
    items.flatMap((item) => [item.address, ...item.alsoAt].map((at) => [at, item] as const)),
  );
  return (address) =>
    byAddress.get(address) ?? byAddress.get(addressOf("pod-identity", workloadInAddress(address) ?? ""));
}

function objectionTo(
  address: Address,
  { action, reason, fields, blocked }: Decision,
  isRepair: boolean,
): string {
  if (blocked?.code === UNREADABLE) return blocked.message;
  if (isRepair) return `Stating it would have a plan ${action} ${address}: ${reason.split("; ").at(-1)}.`;
  if (blocked) return firstSentence(blocked.message);
  const paths = fields.length > 0 ? ` (${someOf(fields.map(({ path }) => path))})` : "";
  return `A plan would ${action} ${address}: ${reason}${paths}.`;
}

/** What follows is advice about a file, which here is not the user's. */
function firstSentence(message: string): string {
  return message.replace(/(?<=\.) [A-Z`].*$/s, "");
}
