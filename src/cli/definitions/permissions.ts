import type { Command } from "commander";
import type { Bind } from "../flags.ts";

export function definePermissions(_program: Command, _bind: Bind): void {}
