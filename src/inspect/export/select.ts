import type { Drafted } from "../../kinds/shared/export-item.ts";
import { OIDC_PROVIDER } from "../../model/address.ts";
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
