import { isUnreadable, valueText } from "../model/field-values.ts";
import type { GrantChange } from "../model/grant.ts";
import type { Field } from "../model/plan.ts";
import { someOf } from "../model/words.ts";
import type { Departure } from "../planner/reviewed-plan.ts";
import { grantNotes } from "./access-notes.ts";
import { elementText, PAST_TENSE } from "./change-lines.ts";

function changeText({ from, to }: Field): string {
  return `from ${valueText(from)} to ${valueText(to)}`;
}

function actionText({ action, paths, reviewed }: Extract<Departure, { type: "action" }>): string {
  const inFields = paths.length > 0 && (action === "update" || action === "replace");
  const fresh = `be ${PAST_TENSE[action]}${inFields ? ` in ${someOf(paths)}` : ""}`;
  if (!reviewed) return `${fresh} (reviewed: not in the plan)`;
  return `${fresh} (reviewed: ${isUnreadable(reviewed) ? "unreadable" : PAST_TENSE[reviewed.action]})`;
}

/** A phrase that follows "it would". */
export function departureText(departure: Departure): string {
  switch (departure.type) {
    case "action":
      return actionText(departure);
    case "add":
      return `add ${elementText(departure.element)} to ${departure.path}`;
    case "remove":
      return `remove ${elementText(departure.element)} from ${departure.path}`;
    case "omit":
      return `leave ${elementText(departure.element)} out of ${departure.path}`;
    case "keep":
      return `keep ${elementText(departure.element)} in ${departure.path}`;
    case "change":
      return `change ${departure.path} ${changeText(departure)} (reviewed: ${departure.shown ? changeText(departure.shown) : "no change"})`;
    case "unset":
      return `leave ${departure.path} unset`;
  }
}

/** Phrases that follow "it would". */
export function grantDepartureTexts(changes: GrantChange[]): string[] {
  return grantNotes({ subjects: [], changes }).map(({ subject, direction, what }) =>
    direction === "gains" ? `give ${subject} ${what}` : `take from ${subject} ${what}`,
  );
}
