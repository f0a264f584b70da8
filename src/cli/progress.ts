import type { Action } from "../model/plan.ts";
import type { ProgressEvent } from "../model/progress.ts";
import { terminalText } from "../report/escape.ts";
import { type Paint, painter } from "../report/paint.ts";
import {
  finishedLine,
  heartbeatLine,
  liveLines,
  type RunningChange,
  runningText,
} from "../report/progress-lines.ts";

export interface Progress {
  onEvent(event: ProgressEvent): void;
  /** Prints one line, escaped, above the live ones. */
  log(line: string): void;
  close(): void;
}

export interface ProgressOptions {
  live: boolean;
  colour: boolean;
  manyClusters: boolean;
}

const FRAME_MS = 100;
const HEARTBEAT_MS = 30_000;
// Line by line: on "erase to the end" from the top row, tmux moves the old frame into its scrollback.
const ERASE_LINE_ABOVE = "\r\x1b[A\x1b[2K";

/** Where lines go: a terminal that is redrawn, or a log that only grows. */
interface Display {
  tickMs: number;
  print(line: string): void;
  /** A change has started, or waits for something new. */
  announce(item: RunningChange): void;
  tick(): void;
  flush(): void;
}

function plainDisplay(stream: NodeJS.WriteStream, running: Map<string, RunningChange>): Display {
  const print = (line: string): void => void stream.write(`${line}\n`);
  return {
    tickMs: HEARTBEAT_MS,
    print,
    announce: (item) => print(runningText(item)),
    tick: () => print(heartbeatLine(running, performance.now())),
    flush: () => {},
  };
}

/** Draws by the clock and not by the event, so a burst of thousands of changes costs one write. */
function liveDisplay(stream: NodeJS.WriteStream, running: Map<string, RunningChange>, paint: Paint): Display {
  let queued = "";
  let drawn: string[] = [];
  const draw = (): void => {
    const screen = { columns: stream.columns || 80, rows: stream.rows || 24 };
    const lines = liveLines(running, performance.now(), screen);
    if (queued === "" && lines.join("") === drawn.join("")) return;
    const erase = ERASE_LINE_ABOVE.repeat(drawn.length);
    stream.write(erase + queued + lines.map((line) => `${paint("cyan", line)}\n`).join(""));
    queued = "";
    drawn = lines;
  };
  return {
    tickMs: FRAME_MS,
    print: (line) => {
      queued += `${line}\n`;
    },
    announce: () => {},
    tick: draw,
    flush: draw,
  };
}

export function createProgress(stream: NodeJS.WriteStream, options: ProgressOptions): Progress {
  const paint = painter(options.colour);
  const running = new Map<string, RunningChange>();
  const display = options.live ? liveDisplay(stream, running, paint) : plainDisplay(stream, running);
  let timer: NodeJS.Timeout | undefined;
  let closed = false;

  function start(key: string, name: string, action?: Action): RunningChange {
    const item: RunningChange = { name, action, since: performance.now() };
    running.set(key, item);
    timer ??= setInterval(() => display.tick(), display.tickMs).unref();
    return item;
  }

  // With nothing running, the screen is left clean for a prompt or the summary.
  function rest(): void {
    clearInterval(timer);
    timer = undefined;
    display.flush();
  }

  function onEvent(event: ProgressEvent): void {
    if (closed) return;
    const key = `${event.cluster}\n${event.address}`;
    const name = options.manyClusters ? `[${event.cluster}] ${event.address}` : event.address;
    const known = running.get(key);
    if (event.type === "finished") {
      running.delete(key);
      display.print(finishedLine(name, event, known && performance.now() - known.since, paint));
      if (running.size === 0) rest();
    } else if (event.type === "started") {
      if (!known) display.announce(start(key, name, event.action));
    } else if (known?.message !== event.message) {
      const item = known ?? start(key, name);
      item.message = event.message;
      display.announce(item);
    }
  }

  return {
    onEvent,
    log(line) {
      display.print(terminalText(line));
      if (running.size === 0) display.flush();
    },
    close() {
      closed = true;
      running.clear();
      rest();
    },
  };
}
