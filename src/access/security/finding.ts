import type { Address } from "../../model/address.ts";
import type { Code } from "../../model/codes/index.ts";
import type { Finding } from "../../model/plan.ts";

/** A risk is never an error, which `audit` keeps for what is broken. */
export function risk(code: Code, address: Address | undefined, message: string, fix: string): Finding {
  return { code, severity: "warning", address, message, fix };
}

export function pathText(steps: string[]): string {
  return steps.join(" → ");
}
