import { valueText } from "../model/field-values.ts";
import type { GrantChange } from "../model/grant.ts";
import type { Departure } from "../planner/reviewed-plan.ts";
import { grantNotes } from "./access-notes.ts";
import { elementText } from "./change-lines.ts";

/** A phrase that follows "it would". */
export function departureText(departure: Departure): string {
  switch (departure.type) {
    case "action":
      return `${departure.action} ${departure.address}`;
    case "add":
      return `add ${elementText(departure.element)} to ${departure.path}`;
    case "remove":
      return `remove ${elementText(departure.element)} from ${departure.path}`;
    case "omit":
      return `leave ${elementText(departure.element)} out of ${departure.path}`;
    case "change":
      return `change ${departure.path} from ${valueText(departure.from)} to ${valueText(departure.to)}`;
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
