import {
  difference,
  elements,
  isRef,
  isSetField,
  isUnreadable,
  textsIn,
  valueText,
} from "../model/field-values.ts";
import { REFUSED } from "../model/goal.ts";
import { isJsonObject, type Json } from "../model/json.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import type { Action, Change, Field } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { type Clause, clausesOf, clauseText, isStatement } from "./statements.ts";

export type DiffSymbol = "+" | "-" | "~" | "#";

/** One line of a change's detail, not yet escaped. The terminal and Markdown renderers each format it. */
export interface DetailLine {
  sign: DiffSymbol;
  depth: number;
  text: string;
  /** It carries on the element above it. */
  continues?: boolean;
}

export const PAST_TENSE: Record<Action, string> = {
  none: "unchanged",
  create: "created",
  update: "updated",
  replace: "replaced",
  delete: "deleted",
};

const LIST_WIDTH = 88;

function wrapped({ lead, items }: Clause): string[] {
  const lines: string[] = [];
  let line = lead;
  items.forEach((item, index) => {
    if (index > 0 && line.length + item.length > LIST_WIDTH) {
      lines.push(line);
      line = " ".repeat(Math.min(lead.length, "Allow".length));
    }
    line += ` ${item}${index < items.length - 1 ? "," : ""}`;
  });
  return [...lines, line];
}

/** One element of a set, on one line. */
export function elementText(element: Json): string {
  if (!isJsonObject(element) || isRef(element)) return valueText(element);
  if (isStatement(element)) return clausesOf(element).map(clauseText).join(" ");
  const { policyARN, namespace, ...others } = element;
  if (policyARN !== undefined && Object.keys(others).length === 0) {
    const scope = namespace ? `in namespace ${valueText(namespace)}` : "cluster-wide";
    return `${valueText(policyARN)} ${scope}`;
  }
  return Object.entries(element)
    .map(([key, value]) => `${key}: ${textsIn(value).join(", ")}`)
    .join("; ");
}

function elementLines(sign: DiffSymbol, element: Json): DetailLine[] {
  const whole = elementText(element);
  const texts =
    isStatement(element) && whole.length > LIST_WIDTH ? clausesOf(element).flatMap(wrapped) : [whole];
  return texts.map((text, index) => ({ sign, depth: 1, text, continues: index > 0 }));
}

function signOf({ from, to }: Field): DiffSymbol {
  if (from === null) return "+";
  return to === null ? "-" : "~";
}

function setLines(field: Field): DetailLine[] {
  const added = difference(field.to, field.from);
  const kept = elements(field.to).length - added.length;
  const lines: DetailLine[] = [
    ...difference(field.from, field.to).flatMap((element) => elementLines("-", element)),
    ...added.flatMap((element) => elementLines("+", element)),
  ];
  if (kept > 0) lines.push({ sign: "#", depth: 1, text: `${countOf(kept, "other")} unchanged` });
  return [
    { sign: signOf(field), depth: 0, text: `${field.path}:${lines.length > 0 ? "" : " (none)"}` },
    ...lines,
  ];
}

function fieldLines(field: Field): DetailLine[] {
  const { path, from, to, via = [] } = field;
  if (difference(from, to).length + difference(to, from).length === 0 && signOf(field) === "~") {
    // A replacement lists what it makes again as well.
    const texts = elements(to).map(elementText);
    if (!isSetField(field)) return [{ sign: "#", depth: 0, text: `${path}: ${texts.join("")} (kept)` }];
    const kept = texts.map((text): DetailLine => ({ sign: "#", depth: 1, text }));
    return [{ sign: "#", depth: 0, text: `${path}: (kept)` }, ...kept];
  }
  if (isSetField(field)) return setLines(field);
  const values = [from, ...via, to].filter((value) => value !== null);
  return [
    { sign: signOf(field), depth: 0, text: `${path}: ${values.map(valueText).join(" -> ") || "(unset)"}` },
  ];
}

/** Tags and labels end so; a row's mark is the field `owner`. */
const isMark = ({ path }: Field): boolean => path === "owner" || path.endsWith(`.${OWNER_MARK}`);

/** Nothing but the owner's mark changes, which the headline says in full. */
export function changesOnlyMark({ action, fields, blocked }: Change): boolean {
  return action === "update" && !blocked && fields.length > 0 && fields.every(isMark);
}

function markText({ from, to }: Field): string {
  if (to === null) return `cleared of the mark of ${valueText(from)}`;
  return `marked for the owner ${valueText(to)}${from === null ? "" : `, in place of ${valueText(from)}`}`;
}

export function detailLines(change: Change): DetailLine[] {
  if (changesOnlyMark(change)) return [];
  const saysNothingNew =
    change.reason === REFUSED || (change.action === "create" && change.reason === "does not exist");
  const reason: DetailLine[] =
    change.reason && !saysNothingNew ? [{ sign: "#", depth: 0, text: change.reason }] : [];
  return [...reason, ...change.fields.flatMap(fieldLines)];
}

/** What happens, or happened, to the object: the words that follow its address. */
export function outcomeText(change: Change): string {
  const [field] = change.fields;
  const done = field && changesOnlyMark(change) ? markText(field) : PAST_TENSE[change.action];
  if (isUnreadable(change)) return "could not be read";
  const isOnlyRefused = change.action === "none" || (change.action === "update" && change.reason === REFUSED);
  if (change.blocked) return isOnlyRefused ? "is blocked" : `would be ${done}, but is blocked`;
  if (change.action === "none") return "is unchanged";
  switch (change.result) {
    case "applied":
      return `was ${done}`;
    case "adopted":
      return "was adopted";
    case "failed":
      return `could not be ${done}`;
    case "skipped":
      return `was not ${done}: skipped`;
    default:
      return `will be ${done}`;
  }
}

/** Why a change did not or will not happen. */
export function causeOf(change: Change): string | undefined {
  return change.blocked?.message ?? change.error;
}
