import { matchesGlob } from "../model/glob.ts";
import { showPosition } from "../model/places.ts";
import type { Finding } from "../model/plan.ts";
import type { RuleSet, Waiver } from "../model/rules.ts";

/** The waiver in force for a rule or a finding's code at any of these addresses. */
export function findWaiver({ waivers }: RuleSet, name: string, ...addresses: string[]): Waiver | undefined {
  return waivers.find(
    ({ rule, address: glob, inert }) =>
      rule === name && !inert && addresses.some((address) => matchesGlob(glob, address)),
  );
}

/** The finding has the waiver's position, which is how `withWaivers` knows that the waiver was used. */
export function waivedFinding({ rule, reason, until, at }: Waiver, address: Finding["address"]): Finding {
  const message = `The waiver at ${showPosition(at)} lifts ${rule}${until ? ` until ${until}` : ""}: ${reason}`;
  return { code: "waived", severity: "info", address, message, ...at };
}

function waive(finding: Finding, rules: RuleSet): Finding {
  const { code, severity, address } = finding;
  // No waiver makes an incomplete result complete.
  if (code === "not-checked" && severity === "error") return finding;
  const waiver = findWaiver(rules, code, address ?? "");
  return waiver ? waivedFinding(waiver, address) : finding;
}

function unusedWaiverFinding({ rule, address, at, inert }: Waiver): Finding {
  const { code, why } = inert ?? { code: "unused-waiver", why: "lifted nothing in this run" };
  return {
    code,
    // A gain is judged only until it is applied, so a sound waiver is often idle.
    severity: inert ? "warning" : "info",
    message: `The waiver of ${rule} for ${address} at ${showPosition(at)} ${why}.`,
    fix: inert ? "Correct it, or remove it." : "Remove it if it is no longer needed.",
    ...at,
  };
}

/**
 * Puts each waiver in the place of the findings that it lifts. The first cluster is told of the waivers that lifted
 * nothing in any; with `offline`, only of those that never can.
 */
export function withWaivers<Cluster extends { findings: Finding[] }>(
  clusters: Cluster[],
  rules: RuleSet | undefined,
  offline = false,
): Cluster[] {
  if (!rules) return clusters;
  const waived = clusters.map(({ findings }) => findings.map((finding) => waive(finding, rules)));
  const used = new Set(
    waived
      .flat()
      .flatMap(({ code, file = "", line = 0, column = 0 }) =>
        code === "waived" ? [showPosition({ file, line, column })] : [],
      ),
  );
  const idle = rules.waivers.filter(({ at, inert }) => (offline ? inert : !used.has(showPosition(at))));
  return clusters.map((cluster, index) => ({
    ...cluster,
    findings: [...(waived[index] ?? []), ...(index === 0 ? idle.map(unusedWaiverFinding) : [])],
  }));
}
