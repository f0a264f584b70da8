import type { Address } from "../../model/address.ts";
import { matchesGlob } from "../../model/glob.ts";
import { shellWord } from "../../model/shell.ts";

export const GUARDS = ["foreign", "lock-out", "replace", "revive", "one-way"] as const;

export type Guard = (typeof GUARDS)[number];

/** `--force` passes these only with the guard's name or the exact address, as a bare glob is easily too wide. */
const NEEDS_EXACT_NAME: Guard[] = ["lock-out", "one-way"];

/** One `--force [GUARD:]GLOB`. */
export interface ForceRule {
  guard?: Guard;
  glob: string;
}

export interface Refusal {
  guard: Guard;
  /** What would be lost, as whole sentences. */
  message: string;
}

/** Addresses hold colons too, so only a guard's name is taken as a prefix. */
export function parseForce(text: string): ForceRule {
  const guard = GUARDS.find((name) => text.startsWith(`${name}:`));
  return guard ? { guard, glob: text.slice(guard.length + 1) } : { glob: text };
}

export function isForced(rules: ForceRule[], guard: Guard, address: Address): boolean {
  return rules.some((rule) => {
    if (rule.guard) return rule.guard === guard && matchesGlob(rule.glob, address);
    return NEEDS_EXACT_NAME.includes(guard) ? rule.glob === address : matchesGlob(rule.glob, address);
  });
}

export function forceFlag(guard: Guard, address: Address): string {
  return `--force ${shellWord(`${guard}:${address}`)}`;
}
