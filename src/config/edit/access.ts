import { EMR_ROLE } from "../../model/access.ts";
import { principalKey } from "../../model/arn.ts";
import { mappedPrincipals } from "../../model/config-parts.ts";
import { keysNaming, setPatternOf } from "../../model/permission-set.ts";
import type { AccessEntryConfig, AuthenticationMode } from "../../model/config.ts";
import type { Operation } from "./editable-file.ts";
import type { ListItem } from "./render.ts";
import { type EditTarget, firstWith } from "./target.ts";
import { nodeOf } from "./values.ts";

type NewEntry = Omit<AccessEntryConfig, "at">;

export function setMode(
  target: EditTarget,
  targets: EditTarget[],
  edits: { mode: AuthenticationMode }[],
): Operation[] {
  const mode = edits.at(-1)?.mode;
  const stated = target.part.authenticationMode?.value;
  const isItsPlace =
    stated !== undefined || target === firstWith(targets, "authenticationMode", "accessEntries");
  if (mode === undefined || mode === stated || !isItsPlace) return [];
  return [{ type: "put", path: ["accessConfig", "authenticationMode"], content: nodeOf(mode) }];
}

function entryItem({ principalArn, type, username, groups, policies }: NewEntry): ListItem {
  const accessPolicies = policies?.map(({ policyArn, namespaces }) => ({
    policyARN: policyArn,
    accessScope: { type: namespaces ? "namespace" : "cluster", namespaces },
  }));
  return {
    node: nodeOf({
      principalARN: principalArn,
      type,
      kubernetesUsername: username,
      kubernetesGroups: groups,
      accessPolicies,
    }),
  };
}

export function addEntries(
  target: EditTarget,
  targets: EditTarget[],
  edits: { entry: NewEntry; onlyIfMapped?: boolean }[],
): Operation[] {
  if (target !== firstWith(targets, "accessEntries", "authenticationMode")) return [];
  const mapped = new Set(targets.flatMap(({ part }) => mappedPrincipals(part)).map(principalKey));
  const wanted = edits.flatMap(({ entry, onlyIfMapped }) => {
    if (mapped.has(principalKey(entry.principalArn))) return [entry];
    // A row that names its permission set becomes an entry that does.
    const pattern = setPatternOf(entry.principalArn);
    if (pattern && mapped.has(principalKey(pattern))) return [{ ...entry, principalArn: pattern }];
    return onlyIfMapped ? [] : [entry];
  });
  const declared = new Set(
    targets
      .flatMap(({ part }) => part.accessEntries ?? [])
      .map(({ principalArn }) => principalKey(principalArn)),
  );
  const missing = wanted.filter(
    ({ principalArn }) => !keysNaming(principalArn).some((key) => declared.has(key)),
  );
  const added = new Map(missing.map((entry) => [principalKey(entry.principalArn), entry]));
  if (added.size === 0) return [];
  return [
    { type: "put", path: ["accessConfig", "accessEntries"], content: Array.from(added.values(), entryItem) },
  ];
}

export function removeMappings({ part }: EditTarget, edits: { principalOrAccount: string }[]): Operation[] {
  const gone = new Set(edits.flatMap(({ principalOrAccount }) => keysNaming(principalOrAccount)));
  const emrIsGone = [...gone].some((key) => key.endsWith(`/role/${EMR_ROLE.toLowerCase()}`));
  const members = (part.mappings ?? []).flatMap((mapping, index) => {
    if (mapping.type === "emr-containers") return emrIsGone ? [index] : [];
    return gone.has(mapping.type === "account" ? mapping.account : principalKey(mapping.arn)) ? [index] : [];
  });
  return members.length > 0
    ? [{ type: "remove", path: ["iamIdentityMappings"], members, moving: false }]
    : [];
}
