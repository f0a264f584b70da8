import type { Command } from "commander";
import type { Bind } from "../flags.ts";

export function defineInspections(_program: Command, _bind: Bind): void {}
