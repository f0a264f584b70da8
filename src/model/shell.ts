import { quote } from "shlex";
import { backticksAround } from "./words.ts";

/** One word of a command that the user may paste into a shell. */
export function shellWord(text: string): string {
  return quote(text);
}

/** A command for a message, in backticks, with each word quoted. */
export function shellCommand(...words: string[]): string {
  const command = words.map(shellWord).join(" ");
  const ticks = backticksAround(command, 1);
  return `${ticks}${command}${ticks}`;
}
