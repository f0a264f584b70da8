import { type Address, addressOf } from "../../model/address.ts";
import type { RbacState } from "../../model/effect.ts";
import { differingKeys, isEmpty, mapFields, setField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  refused,
  unchanged,
} from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import { claimFindings } from "../../model/managers.ts";
import { claimMark, otherManager, OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { inTerminatingNamespace } from "../namespace/diff.ts";
import { awaitingDeletion, beingDeleted } from "../common/deletion.ts";
import { missingRules } from "./emr-rules.ts";
import { EMR, type LiveRbac, rbacFact, rbacKey, type RbacKind, type RbacWrite } from "./live.ts";

const KINDS: RbacKind[] = ["Role", "RoleBinding"];
const FIELD = { Role: "rules", RoleBinding: "subjects" };
const SUBJECT = { apiGroup: "rbac.authorization.k8s.io", kind: "User", name: EMR };

interface Part {
  kind: RbacKind;
  live?: LiveRbac;
}

export function rbacAddress(namespace: string): Address {
  return addressOf("rbac", namespace, EMR);
}

export function rbacGoal(namespace: string, options: ReconcileOptions): Goal {
  return {
    address: rbacAddress(namespace),
    needs: [addressOf("namespace", namespace)],
    describedBy: [rbacFact],
    decide(snapshot) {
      const parts = partsIn(namespace, snapshot);
      const leaving = parts.find(({ live }) => live?.deletion);
      const obstacle = leaving && beingDeleted(nameOf(leaving, namespace), leaving.live?.deletion);
      const decision = block(diffRbac(namespace, parts, options), obstacle);
      if (decision.action === "none") return decision;
      return block(decision, inTerminatingNamespace(namespace, snapshot));
    },
  };
}

/** Pruning takes only the objects with our mark; `delete` takes both. */
export function rbacRemovalGoal(namespace: string, reason: string, options: ReconcileOptions): Goal {
  return {
    address: rbacAddress(namespace),
    needs: [],
    removes: true,
    describedBy: [rbacFact],
    decide(snapshot) {
      const parts = partsIn(namespace, snapshot);
      const going = parts
        .filter(({ live }) => live && (!options.prune || live.labels[OWNER_MARK] === options.owner))
        .reverse();
      const [first] = going;
      if (!first) return unchanged("does not exist");
      const undeleted = going.filter(({ live }) => !live?.deletion);
      const removal = decided("delete", reason, {
        fields: going.flatMap(({ kind, live }) => setField(FIELD[kind], live?.items, undefined)),
        writes: undeleted.map(
          ({ kind, live }): RbacWrite => ({
            op: "DeleteRbac",
            kind,
            namespace,
            resourceVersion: live?.resourceVersion,
          }),
        ),
        manager: managerOf(going, options),
        effects: [
          {
            type: "rbac",
            namespace,
            before: stateOf(parts),
            after: stateOf(parts.filter((part) => !going.includes(part))),
          },
        ],
      });
      if (undeleted.length > 0) return removal;
      return awaitingDeletion(removal, nameOf(first, namespace), first.live?.deletion);
    },
  };
}

function nameOf({ kind }: Part, namespace: string): string {
  return `The ${kind} ${namespace}/${EMR}`;
}

function partsIn(namespace: string, snapshot: Snapshot): Part[] {
  return mapTogether(KINDS, (kind) => ({ kind, live: snapshot.get(rbacFact, rbacKey(kind, namespace)) }));
}

function stateOf(parts: Part[]): RbacState {
  const itemsOf = (kind: RbacKind): JsonObject[] =>
    parts.find((part) => part.kind === kind)?.live?.items ?? [];
  return { rules: itemsOf("Role"), subjects: itemsOf("RoleBinding") };
}

function managerOf(parts: Part[], options: ReconcileOptions): string | undefined {
  return parts.map(({ live }) => otherManager(live?.labels ?? {}, options)).find(Boolean);
}

/** Only adds: rules and subjects that others put there stay. */
function diffRbac(namespace: string, parts: Part[], options: ReconcileOptions): Decision {
  const roleRef = parts.find(({ kind }) => kind === "RoleBinding")?.live?.roleRef;
  if (roleRef && roleRef !== `Role/${EMR}`) {
    const message = `The RoleBinding ${EMR} in ${namespace} refers to ${roleRef}, and that cannot be changed. Delete it, then run again.`;
    return refused("update", "binding-differs", message);
  }

  const before = stateOf(parts);
  const after = {
    rules: [...before.rules, ...missingItems("Role", before.rules)],
    subjects: [...before.subjects, ...missingItems("RoleBinding", before.subjects)],
  };
  const isNew = parts.every(({ live }) => !live);
  const decision = decided(
    isNew ? "create" : "update",
    isNew ? "does not exist" : "differs from what EMR needs",
    {
      manager: managerOf(parts, options),
      effects: [{ type: "rbac", namespace, before, after }],
    },
  );
  for (const { kind, live } of parts) {
    const missing = missingItems(kind, live?.items ?? []);
    const labels = live ? differingKeys(live.labels, claimMark(live.labels, options)) : ownerMark(options);
    if (missing.length === 0 && isEmpty(labels)) continue;
    const items = [...(live?.items ?? []), ...missing];
    const write: RbacWrite = live
      ? { op: "PatchRbac", kind, namespace, items, labels, resourceVersion: live.resourceVersion }
      : { op: "CreateRbac", kind, namespace, items, labels };
    decision.writes.push(write);
    decision.fields.push(...setField(FIELD[kind], live?.items, items));
    if (!live) continue;
    decision.fields.push(...mapFields(`${kind}.labels`, live.labels, labels));
    decision.findings.push(...claimFindings(rbacAddress(namespace), live.labels, options, live.tool));
  }
  return decision.writes.length > 0 ? decision : unchanged("matches");
}

function missingItems(kind: RbacKind, live: JsonObject[]): JsonObject[] {
  if (kind === "Role") return missingRules(live);
  return live.some((subject) => subject.kind === "User" && subject.name === EMR) ? [] : [SUBJECT];
}
