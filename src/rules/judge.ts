import { clusterFact } from "../kinds/cluster/live.ts";
import { type Address, addressOf, keyOf, kindOf } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import { UNREADABLE } from "../model/goal.ts";
import type { GrantChange } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet } from "../model/json.ts";
import { declaredAt, parentAddress, placesOf } from "../model/places.ts";
import type { Blocked, Finding, Position } from "../model/plan.ts";
import type { Rule, RuleSet, Waiver } from "../model/rules.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { someOf } from "../model/words.ts";
import { grantNotes } from "../report/access-notes.ts";
import type { JudgedGain } from "./boundary-changes.ts";
import { gainsToJudge, viewOf } from "./view.ts";
import { findWaiver, waivedFinding } from "./waivers.ts";

/** The rules, and the files of the cluster that they are applied to. */
export interface Guardrails {
  rules: RuleSet;
  config: ClusterConfig;
}

/** One rule's objection to the gains that one object causes. */
export interface Breach {
  rule: Rule;
  address: Address;
  at?: Position;
  gains: GrantChange[];
}

export interface Judgement {
  breaches: Breach[];
  /** A `waived` finding for each objection that a waiver lifted. */
  waived: Finding[];
}

/** An item of the file and the role inside it are one object to a waiver, as either may be the step that grants. */
function waiverFor(rules: RuleSet, { name }: Rule, address: Address): Waiver | undefined {
  const holder = parentAddress(address);
  const purposes = { "service-account": "irsa", "pod-identity": "pod-identity", addon: "addon" };
  const purpose = Object.entries(purposes).find(([kind]) => kind === kindOf(holder))?.[1];
  const role = purpose ? [addressOf("role", purpose, keyOf(holder))] : [];
  return findWaiver(rules, name, address, holder, ...role);
}

/** `teams/a.yaml`, however the command line spelled it. */
function fileName(at: Position | undefined): string {
  return at?.file.replaceAll("\\", "/").replace(/^(?:\.\/+)+/, "") ?? "";
}

/** Asks each rule of each gain, once for each of its causes. `placesFor` gives the files behind a cause. */
export function judgeGains(
  changes: JudgedGain[],
  { rules, config }: Guardrails,
  placesFor: (cause: Address) => Position[],
  snapshot: Snapshot,
): Judgement {
  const cluster = snapshot.get(clusterFact);
  const tags = new Map(Object.entries(config.tags));
  const waived: Finding[] = [];
  const objections = gainsToJudge(changes, snapshot).flatMap((gain) => {
    const own = { ...viewOf(gain, cluster), tags };
    const views = gain.causes.flatMap((address) => {
      const files = placesFor(address).map(fileName);
      return (files.length > 0 ? files : [""]).map((file) => ({ ...own, address, file }));
    });
    return rules.rules.flatMap((rule) => {
      const unwaived = views.filter((view) => {
        if (!rule.matches(view)) return false;
        if (gain.formerBoundary && rule.matches({ ...view, boundary: gain.formerBoundary })) return false;
        const waiver = waiverFor(rules, rule, view.address);
        if (waiver) waived.push(waivedFinding(waiver, view.address));
        return !waiver;
      });
      if (unwaived.length === 0) return [];
      const causes =
        rule.effect === "deny" ? gain.causes : unwaived.map(({ address }) => parentAddress(address));
      return [...new Set(causes)].map((address) => ({ rule, address, gain }));
    });
  });
  const groups = groupBy(objections, ({ rule, address }) => `${rule.name} ${address}`);
  const breaches = [...groups.values()].map((group): Breach => {
    const [{ rule, address }] = group;
    return { rule, address, at: placesFor(address)[0], gains: group.map(({ gain }) => gain) };
  });
  return { breaches, waived };
}

/** A removal comes from the files that have its section. What else no file declares comes from the cluster's first. */
export function placesOfChange(config: ClusterConfig, address: Address, removes: boolean): Position[] {
  const places = placesOf(config, address);
  return removes || places.length === 0 ? places : [declaredAt(config, address) ?? config.at];
}

function breachText({ rule, address, at, gains }: Breach, verb: "gains" | "has"): string {
  const notes = grantNotes({ subjects: [], changes: gains });
  const what = [...groupBy(notes, ({ subject }) => subject)].map(
    ([subject, own]) => `${subject} ${verb} ${someOf(sortedSet(own.map((note) => note.what)), 3)}`,
  );
  const object = at ? `${address} (${at.file}:${at.line})` : address;
  const verdict = rule.effect === "deny" ? "denies" : "warns of";
  return [`The rule ${rule.name} ${verdict} ${object}: ${someOf(what, 3)}.`, rule.message ?? []]
    .flat()
    .join(" ");
}

export function breachFinding(breach: Breach, verb: "gains" | "has"): Finding {
  const { rule, address } = breach;
  const severity = rule.effect === "deny" ? "error" : "warning";
  return { code: "rule", rule: rule.name, severity, address, message: breachText(breach, verb) };
}

export function refusalOf(denials: Breach[]): Blocked {
  const rules = denials.map((breach) => ({ name: breach.rule.name, message: breachText(breach, "gains") }));
  return { code: "rule", rules, message: rules.map(({ message }) => message).join(" ") };
}

/** For a change whose gains rest on a read that failed: no rule can be said to let it pass. */
export function unjudgedBlock({ rules }: Guardrails, address: Address, cause: string): Blocked | Finding[] {
  const denying = rules.rules.filter(({ effect }) => effect === "deny");
  const waivers = denying.flatMap((rule) => waiverFor(rules, rule, address) ?? []);
  if (waivers.length === denying.length) return waivers.map((waiver) => waivedFinding(waiver, address));
  return { code: UNREADABLE, message: `The rules cannot be judged without all that it gives. ${cause}` };
}
