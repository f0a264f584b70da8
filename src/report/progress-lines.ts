import type { Action, Result } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { PAST_TENSE } from "./change-lines.ts";
import { terminalText } from "./escape.ts";
import type { Paint, Style } from "./paint.ts";

/** A change that has started and not finished. */
export interface RunningChange {
  name: string;
  action?: Action;
  since: number;
  message?: string;
}

const UNDER_WAY: Record<Action, string> = {
  none: "checking",
  create: "creating",
  update: "updating",
  replace: "replacing",
  delete: "deleting",
};
const RESULT_STYLES: Record<Result, Style> = {
  applied: "green",
  adopted: "green",
  failed: "red",
  skipped: "yellow",
};
const VERB_WIDTH = 9;
const MIN_MESSAGE_WIDTH = 10;
const MAX_LIVE_LINES = 8;
const NAMES_IN_HEARTBEAT = 3;
const SPINNER = "|/-\\";
const SPIN_MS = 200;

function elapsedText(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${seconds}s`;
  return `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/** Anything beyond ASCII is taken to be wide: a live line may be too short, but must never wrap. */
function columnsOf(text: string): number {
  return text.length + (text.match(/[^ -~]/g)?.length ?? 0);
}

function within(text: string, columns: number): string {
  let kept = "";
  let used = 0;
  for (const character of text) {
    used += columnsOf(character);
    if (used > columns) break;
    kept += character;
  }
  return kept;
}

/** Cuts the middle, as the end of an address is what tells it from the others. */
function shortened(text: string, columns: number): string {
  if (columnsOf(text) <= columns) return text;
  const reversed = (part: string): string => Array.from(part).reverse().join("");
  const head = within(text, Math.floor((columns - 3) / 3));
  return `${head}...${reversed(within(reversed(text), columns - 3 - columnsOf(head)))}`;
}

function oldest(running: Map<string, RunningChange>, count: number): RunningChange[] {
  const items: RunningChange[] = [];
  for (const item of running.values()) {
    if (items.length === count) break;
    items.push(item);
  }
  return items;
}

export function runningText({ name, action, message }: RunningChange): string {
  const verb = message === undefined && action ? UNDER_WAY[action] : "waiting";
  return `${verb.padEnd(VERB_WIDTH)} ${terminalText(message ? `${name}: ${message}` : name)}`;
}

export function finishedLine(
  name: string,
  { action, result, error }: { action: Action; result: Result; error?: string },
  milliseconds: number | undefined,
  paint: Paint,
): string {
  const verb = result === "applied" ? PAST_TENSE[action] : result;
  const took =
    milliseconds === undefined || milliseconds < 1000
      ? ""
      : ` ${paint("dim", `(${elapsedText(milliseconds)})`)}`;
  const cause = error ? `: ${terminalText(error)}` : "";
  return `${paint(RESULT_STYLES[result], verb.padEnd(VERB_WIDTH))} ${terminalText(name)}${took}${cause}`;
}

export function heartbeatLine(running: Map<string, RunningChange>, now: number): string {
  const named = oldest(running, NAMES_IN_HEARTBEAT).map(
    ({ name, since }) => `${name} (${elapsedText(now - since)})`,
  );
  const more = running.size > named.length ? ` and ${running.size - named.length} more` : "";
  return terminalText(`still working on ${countOf(running.size, "change")}: ${named.join(", ")}${more}`);
}

function liveLine({ name, action, since, message }: RunningChange, now: number, columns: number): string {
  const spinner = SPINNER.charAt(Math.floor((now - since) / SPIN_MS) % SPINNER.length);
  const lead = `${(action ? UNDER_WAY[action] : "waiting").padEnd(VERB_WIDTH)} `;
  const clock = ` ${spinner} ${elapsedText(now - since)}`;
  const address = shortened(terminalText(name), columns - lead.length - clock.length);
  const line = lead + address + clock;
  const room = columns - columnsOf(line);
  if (!message || room < MIN_MESSAGE_WIDTH) return line;
  const status = `  ${terminalText(message)}`;
  return line + (columnsOf(status) <= room ? status : `${within(status, room - 3)}...`);
}

/** The longest-running changes, in lines that neither wrap nor scroll, so that they can be erased. */
export function liveLines(
  running: Map<string, RunningChange>,
  now: number,
  screen: { columns: number; rows: number },
): string[] {
  const columns = screen.columns - 1;
  const room = Math.min(MAX_LIVE_LINES, screen.rows - 1);
  if (room < 1) return [];
  const shown = oldest(running, running.size > room ? room - 1 : room);
  const lines = shown.map((item) => liveLine(item, now, columns));
  if (running.size > shown.length) lines.push(`... ${running.size - shown.length} more running`);
  return lines.map((line) => within(line, columns));
}
