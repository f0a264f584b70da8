import type { Drafted, LeftOut } from "../../kinds/common/export-item.ts";
import { OIDC_PROVIDER } from "../../model/address.ts";
import { namesManager } from "../../model/managers.ts";
import type { Finding } from "../../model/plan.ts";
import { isExcluded, isSelected, type Selection } from "../../planner/selection.ts";

export function isPartial({ include, exclude }: Selection): boolean {
  return include.length + exclude.length > 0;
}

/** An entry is written whole or not at all, so any of its addresses picks it, and any leaves it out. */
export function selected(drafted: Drafted[], selection: Selection): Drafted[] {
  const isChosen = (each: Drafted): boolean => {
    const others = "alsoAt" in each ? each.alsoAt : [];
    return isSelected(selection, each.address, others) && !others.some((at) => isExcluded(selection, at));
  };
  const chosen = drafted.filter(isChosen);
  // eksctl takes iam.serviceAccounts only with `withOIDC: true`.
  const needsProvider = chosen.some((each) => "section" in each && each.section === "serviceAccounts");
  const provider = drafted.filter(
    (each) => needsProvider && each.address === OIDC_PROVIDER && !isChosen(each),
  );
  return [...chosen, ...provider];
}

/** A misspelt name, or a tool that sets no tags, would otherwise pass for one that manages nothing. */
export function unseenManagers(names: string[], leftOut: LeftOut[]): Finding[] {
  return names
    .filter((name) => !leftOut.some(({ manager }) => manager && namesManager(name, manager)))
    .map((name) => ({
      code: "nothing-selected",
      severity: "warning",
      message: `--exclude-manager ${name} leaves nothing out, as no object's tags or labels show that manager.`,
      fix: "`idrecon audit` names each object's manager. Leave out untagged objects with --exclude.",
    }));
}
