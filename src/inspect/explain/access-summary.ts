import { clusterFact } from "../../kinds/cluster/live.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { allTrue, anyTrue, type Truth } from "../../model/truth.ts";
import { someOf } from "../../model/words.ts";
import type { Link } from "../link.ts";
import { REQUEST } from "./request.ts";
import type { Subject } from "./target.ts";

/** A checklist in one word and one line. */
export interface AccessSummary {
  /** Whether the target has access, or with a question, whether that is allowed. */
  access: "yes" | "no" | "unknown";
  summary: string;
}

export interface Checklist {
  subject: Subject;
  links: Link[];
}

function truthOfLink({ status, code }: Link): Truth {
  if (status === "broken" || code === "no-working-access") return false;
  return status === "unknown" || status === "not-checked" ? undefined : true;
}

/** Stale pods are ignored: they need a restart, and the ServiceAccount's access is sound. */
function hasAccess({ subject, links }: Checklist): Truth {
  const deciding = links.findLast(({ name }) => name === REQUEST) && REQUEST;
  const only = deciding ?? (subject.kind === "principal" ? "Access" : undefined);
  return allTrue(links.filter(({ name }) => (only ? name === only : name !== "Pods")).map(truthOfLink));
}

/** `own` are the links of the look-up. If one of them is in doubt, the answer cannot be "no". */
export function summarizeAccess(checklists: Checklist[], own: Link[], snapshot: Snapshot): AccessSummary {
  const namesWith = (truth: Truth): string[] =>
    checklists.filter((checklist) => hasAccess(checklist) === truth).map(({ subject }) => subject.name);
  const open = own.filter(({ status }) => status === "warning" || status === "not-checked");
  const truth = anyTrue([...checklists.map(hasAccess), ...open.map(() => undefined)]);
  const asks = checklists.some(({ links }) => links.some(({ name }) => name === REQUEST));
  if (truth)
    return { access: "yes", summary: `${asks ? "allowed" : "has access"}: ${someOf(namesWith(true))}` };
  if (truth === undefined) {
    const see = new Set([...namesWith(undefined), ...open.map(({ name }) => name)]);
    return { access: "unknown", summary: `not known: see ${someOf([...see])}` };
  }
  if (asks) return { access: "no", summary: "denied" };
  const isPerson = checklists.every(({ subject }) => subject.kind === "principal");
  const mayBeCreator = isPerson && snapshot.get(clusterFact).mode === "CONFIG_MAP";
  return { access: "no", summary: `no access${mayBeCreator ? ", unless it created the cluster" : ""}` };
}
