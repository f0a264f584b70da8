import { parse } from "yaml";
import type { Sandbox, Snapshot } from "../../support/index.ts";

interface Row {
  rolearn?: string;
  userarn?: string;
}

const principalOf = ({ rolearn, userarn }: Row): string => rolearn ?? userarn ?? "";

/** New aws-auth rows are appended as their steps finish. Order has a meaning only among one principal's rows. */
export function endStateOf(sandbox: Sandbox): Snapshot {
  return JSON.parse(JSON.stringify(sandbox.snapshot()), (key, value) => {
    if (key !== "mapRoles" && key !== "mapUsers") return value;
    const rows: Row[] = parse(value) ?? [];
    return rows.toSorted((left, right) => principalOf(left).localeCompare(principalOf(right)));
  });
}
