import { CLUSTER_ADMIN_POLICY, MASTERS_GROUP } from "../model/access.ts";
import { type Address, workloadInAddress } from "../model/address.ts";
import { nameInArn } from "../model/arn.ts";
import { difference, isRef, isUnreadable, objectsIn, textsIn, valueText } from "../model/field-values.ts";
import { type Json, type JsonObject, sortedSet } from "../model/json.ts";
import type { AccessNote, Change, Field } from "../model/plan.ts";
import {
  bothWays,
  type Direction,
  type Effect,
  managedPolicyEffects,
  POD_IDENTITY_SERVICE,
  shortList,
  statementEffects,
  trustReader,
} from "../report/iam-effects.ts";

function fieldOf(change: Change, path: string): Field {
  return change.fields.find((field) => field.path === path) ?? { path, from: null, to: null };
}

/** A limit that comes or goes with the whole object gives and takes nothing by itself. */
function limitsCount({ action }: Change): boolean {
  return action === "update" || action === "replace";
}

/** One effect for each value or element that comes or goes. */
function valueEffects({ from, to }: Field, describe: (value: Json) => string): Effect[] {
  return bothWays(from, to, (direction, side, otherSide) =>
    difference(side, otherSide).map((value) => ({ direction, what: describe(value) })),
  );
}

function roleText(role: Json): string {
  return isRef(role) ? `use of the new role ${role.ref}` : `use of role ${valueText(role)}`;
}

function afterKind(address: Address): string {
  return address.slice(address.indexOf("/") + 1);
}

function subjectOf({ address }: Change): string {
  const addon = /^(?:role\/)?addon\/([^/]+)/.exec(address)?.[1];
  if (addon) return `add-on ${addon}`;
  if (address.startsWith("rbac/")) return `whoever holds Role ${afterKind(address)}`;
  return workloadInAddress(address) ?? (address.includes("/") ? afterKind(address) : "the cluster");
}

function boundaryEffects({ from, to }: Field): Effect[] {
  const withheld = (direction: Direction, boundaries: Json[], state: string): Effect[] =>
    boundaries.map((boundary) => ({
      direction,
      what: `whatever the ${state} boundary ${valueText(boundary)} does not allow`,
    }));
  return [
    ...withheld("gains", difference(from, to), "removed"),
    ...withheld("loses", difference(to, from), "new"),
  ];
}

function trustEffects(change: Change): Effect[] {
  const { from, to } = fieldOf(change, "trust");
  const subject = subjectOf(change);
  const role = change.address.startsWith("trust/") ? subject : change.address;
  const effects = statementEffects(objectsIn(from), objectsIn(to), limitsCount(change), trustReader(role));
  if (limitsCount(change)) return effects;
  // That a role trusts the workload it is made for goes without saying.
  return effects.filter((effect) => effect.subject !== subject && effect.subject !== POD_IDENTITY_SERVICE);
}

function roleEffects(change: Change): Effect[] {
  const limits = limitsCount(change);
  const managed = fieldOf(change, "managedPolicies");
  // Pooled, so that a statement that moves to another policy is no change in access.
  const inline = change.fields.filter(({ path }) => path.startsWith("inlinePolicies."));
  const pooled = (side: "from" | "to"): JsonObject[] => inline.flatMap((field) => objectsIn(field[side]));
  return [
    ...managedPolicyEffects(managed.from, managed.to, limits),
    ...statementEffects(pooled("from"), pooled("to"), limits),
    ...(limits ? boundaryEffects(fieldOf(change, "permissionsBoundary")) : []),
    ...trustEffects(change),
  ];
}

function sessionPolicyEffects({ from, to }: Field): Effect[] {
  if (from === null && to === null) return [];
  if (from === null) return [{ direction: "loses", what: "whatever the new session policy does not allow" }];
  if (to === null)
    return [{ direction: "gains", what: "whatever the removed session policy does not allow" }];
  return statementEffects(objectsIn(from), objectsIn(to), true).map((effect) => ({
    ...effect,
    what: `${effect.what} (session policy)`,
  }));
}

function sessionTagEffects({ from, to }: Field): Effect[] {
  if (Boolean(from) === Boolean(to)) return [];
  return [{ direction: to ? "loses" : "gains", what: "session tags, on which policies may depend" }];
}

function associationEffects(change: Change): Effect[] {
  const roles = [
    ...valueEffects(fieldOf(change, "roleARN"), roleText),
    ...valueEffects(fieldOf(change, "targetRoleARN"), (role) => `${roleText(role)} as its target`),
  ];
  if (!limitsCount(change)) return roles;
  return [
    ...roles,
    ...sessionPolicyEffects(fieldOf(change, "policy")),
    ...sessionTagEffects(fieldOf(change, "disableSessionTags")),
  ];
}

function accessPolicyEffects({ from, to }: Field): Effect[] {
  return bothWays(from, to, (direction, side, otherSide) => {
    const changed = objectsIn(difference(side, otherSide));
    return sortedSet(changed.flatMap(({ policyARN }) => textsIn(policyARN))).flatMap((arn): Effect[] => {
      const scopes = (grants: JsonObject[]): Json[] =>
        grants.filter(({ policyARN }) => policyARN === arn).map(({ namespace }) => namespace ?? null);
      const here = scopes(changed);
      const there = scopes(objectsIn(otherSide));
      const name = nameInArn(arn);
      if (there.includes(null)) return [];
      if (!here.includes(null)) return [{ direction, what: `${name} in ${namespacesText(here)}` }];
      const kept = direction === "loses" && there.length > 0 ? `, except in ${namespacesText(there)}` : "";
      const admin = direction === "gains" && name === CLUSTER_ADMIN_POLICY;
      return [{ direction, what: `${name} cluster-wide${kept}`, risks: admin ? ["cluster-admin"] : [] }];
    });
  });
}

function namespacesText(namespaces: Json[]): string {
  return `${namespaces.length === 1 ? "namespace" : "namespaces"} ${shortList(textsIn(namespaces))}`;
}

function groupEffects({ from, to }: Field): Effect[] {
  return bothWays(from, to, (direction, side, otherSide) =>
    difference(side, otherSide).map((group) => ({
      direction,
      what: `Kubernetes group ${valueText(group)}`,
      risks: direction === "gains" && group === MASTERS_GROUP ? ["cluster-admin"] : [],
    })),
  );
}

function usernameEffects(field: Field): Effect[] {
  return valueEffects(field, (name) => `Kubernetes username ${valueText(name)}`);
}

/** An entry or a row that grants nothing more still lets its principal sign in. */
function orSignIn({ action }: Change, effects: Effect[], what: string): Effect[] {
  if (effects.length > 0 || (action !== "create" && action !== "delete")) return effects;
  return [{ direction: action === "create" ? "gains" : "loses", what }];
}

function entryGrants(change: Change): Effect[] {
  const type = fieldOf(change, "type");
  const nodeType = (value: Json): Json => (value === "STANDARD" ? null : value);
  const nodeTypes = { ...type, from: nodeType(type.from), to: nodeType(type.to) };
  return [
    ...accessPolicyEffects(fieldOf(change, "accessPolicies")),
    ...groupEffects(fieldOf(change, "kubernetesGroups")),
    ...usernameEffects(fieldOf(change, "kubernetesUsername")),
    ...valueEffects(nodeTypes, (value) => `node access of type ${valueText(value)}`),
  ];
}

function entryEffects(change: Change): Effect[] {
  const effects = entryGrants(change);
  if (change.action !== "replace") return orSignIn(change, effects, "sign-in through an access entry");
  // The old entry may be a dead principal's, so all that the new one holds is a grant.
  const anew = { ...change, fields: change.fields.map((field) => ({ ...field, from: null })) };
  return [...entryGrants(anew), ...effects.filter(({ direction }) => direction === "loses")];
}

function rowEffects(change: Change): Effect[] {
  const effects = [
    ...groupEffects(fieldOf(change, "groups")),
    ...usernameEffects(fieldOf(change, "username")),
  ];
  const who = subjectOf(change).startsWith("arn:") ? "" : " for every principal of the account";
  return orSignIn(change, effects, `sign-in${who}`).map((effect) => ({
    ...effect,
    what: `${effect.what} through aws-auth`,
  }));
}

function addonEffects(change: Change): Effect[] {
  return change.fields.flatMap((field) => {
    if (field.path === "serviceAccountRoleARN")
      return valueEffects(field, (role) => `${roleText(role)} by IRSA`);
    const serviceAccount = /^podIdentityAssociations\.(.+)$/.exec(field.path)?.[1];
    return serviceAccount ? valueEffects(field, (role) => `${roleText(role)} for ${serviceAccount}`) : [];
  });
}

function rbacEffects(change: Change): Effect[] {
  const { from, to } = fieldOf(change, "subjects");
  const bindings = bothWays(from, to, (direction, side, otherSide) =>
    objectsIn(difference(side, otherSide)).map(({ kind, namespace, name }) => ({
      subject: [...textsIn(kind), [...textsIn(namespace), ...textsIn(name)].join("/")].join(" "),
      direction,
      what: `Role ${afterKind(change.address)}`,
    })),
  );
  const rules = valueEffects(fieldOf(change, "rules"), (value) => {
    const [rule] = objectsIn(value);
    return `${shortList(textsIn(rule?.verbs))} on ${shortList(textsIn(rule?.resources))}`;
  });
  return [...bindings, ...rules];
}

function modeEffects(change: Change): Effect[] {
  const { from, to } = fieldOf(change, "authenticationMode");
  const effects: Effect[] = [];
  if (from === "CONFIG_MAP" || to === "API_AND_CONFIG_MAP") {
    effects.push({ direction: "gains", what: "sign-in through access entries", risks: ["one-way"] });
  }
  if (to === "API") {
    effects.push({ direction: "loses", what: "sign-in through aws-auth", risks: ["one-way"] });
  }
  return effects;
}

function serviceAccountEffects(change: Change): Effect[] {
  return valueEffects(
    fieldOf(change, "annotations.eks.amazonaws.com/role-arn"),
    (role) => `${roleText(role)} by IRSA`,
  );
}

const EFFECTS_BY_KIND = new Map([
  ["role", roleEffects],
  ["trust", roleEffects],
  ["pod-identity", associationEffects],
  ["access-entry", entryEffects],
  ["aws-auth", rowEffects],
  ["service-account", serviceAccountEffects],
  ["addon", addonEffects],
  ["rbac", rbacEffects],
  ["auth-mode", modeEffects],
]);

function notesOf(change: Change): AccessNote[] {
  const { address } = change;
  const [kind = ""] = address.split("/");
  const effects = EFFECTS_BY_KIND.get(kind)?.(change) ?? [];
  if (change.action === "replace") {
    const what = `access until its ${kind.replaceAll("-", " ")} has been made again`;
    effects.unshift({ direction: "loses", what, risks: ["replacement"] });
  }
  return effects.map(({ subject = subjectOf(change), direction, what, risks = [] }) => ({
    address,
    subject,
    direction,
    what,
    risks,
  }));
}

/** Who gains and who loses access, in the order of the changes. A blocked change counts: a flag may pass it. */
export function accessNotes(changes: Change[]): AccessNote[] {
  return changes.filter((change) => change.action !== "none" && !isUnreadable(change)).flatMap(notesOf);
}
