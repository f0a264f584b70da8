import type { LiveEntry } from "../kinds/access-entry/live.ts";
import type { LiveAssociation } from "../kinds/association/live.ts";
import { whyKeptByEks } from "../kinds/cluster/kept-by-eks.ts";
import type { LiveRole } from "../kinds/iam/live.ts";
import { type LiveServiceAccount, MANAGED_BY, ORIGIN_MARK } from "../kinds/service-account/live.ts";
import type { StringMap } from "../model/json.ts";
import { managersByTags } from "../model/managers.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import { attemptOr, type Snapshot } from "../model/snapshot.ts";

export { whyKeptByEks };

/* Who manages an object, as far as its tags or labels tell. Undefined: nothing on it says. */

export function ownerText(owner: string): string {
  return owner === "default" ? "idrecon" : `idrecon (owner ${owner})`;
}

function managerByTags(tags: StringMap): string | undefined {
  const owner = tags[OWNER_MARK];
  return owner === undefined ? managersByTags(tags)[0] : ownerText(owner);
}

export function managerOfRole(role: LiveRole): string | undefined {
  return role.arn.includes(":role/aws-reserved/sso.") ? "IAM Identity Center" : managerByTags(role.tags);
}

export function managerOfAccount({ labels, annotations, tool }: LiveServiceAccount): string | undefined {
  const owner = labels[OWNER_MARK];
  const maker = annotations[ORIGIN_MARK] === "created" ? undefined : labels[MANAGED_BY];
  if (owner !== undefined) return maker ? `${maker} and ${ownerText(owner)}` : ownerText(owner);
  return maker || tool;
}

export function managerOfAssociation({ addon, tags }: LiveAssociation): string | undefined {
  return addon ? `the add-on ${addon}` : managerByTags(tags);
}

export function managerOfEntry(entry: LiveEntry, snapshot: Snapshot): string | undefined {
  const byEks = attemptOr(() => whyKeptByEks(entry.principalArn, snapshot), undefined);
  return managerByTags(entry.tags) ?? (byEks && "EKS");
}

export function managedBy(manager: string | undefined): string {
  return manager ? `, managed by ${manager}` : "";
}
