import type { EntryState, Row } from "./access.ts";
import type { Address, WorkloadKey } from "./address.ts";
import { principalKey, rowKey } from "./arn.ts";
import type { AuthenticationMode } from "./config.ts";
import type { JsonObject } from "./json.ts";
import type { Ref } from "./plan.ts";

/** A role by its ARN, or by the address of the change that makes it. */
export type RoleRef = string | Ref;

/** What a role grants and trusts, as IAM holds it. */
export interface RoleContent {
  trust: JsonObject[];
  managed: string[];
  inline: Record<string, JsonObject>;
  boundary?: string;
}

export interface AssociationState {
  role: RoleRef;
  targetRoleArn?: string;
  disableSessionTags?: boolean;
  sessionPolicy?: string;
  /** The add-on that owns it. */
  addon?: string;
}

/** The rules of EMR's Role in one namespace, and the subjects of its RoleBinding. */
export interface RbacState {
  rules: JsonObject[];
  subjects: JsonObject[];
}

/** A side that is undefined means that the object does not exist. */
interface Transition<State> {
  before?: State;
  after?: State;
}

/** One object's typed state before and after a step, by its natural key. */
export type Effect =
  | ({ type: "entry"; arn: string } & Transition<EntryState>)
  | ({ type: "row"; arn: string } & Transition<Row>)
  | ({ type: "account"; account: string } & Transition<true>)
  | { type: "mode"; before: AuthenticationMode; after: AuthenticationMode }
  /** A role has no `name` until CloudFormation has chosen one; a `Ref` finds it by `ref` until then. */
  | ({ type: "role"; name?: string; ref?: Address } & Transition<RoleContent>)
  /** An edit of a role's trust that leaves its policies alone. */
  | { type: "trust"; name: string; before: JsonObject[]; after: JsonObject[] }
  | ({ type: "association"; key: WorkloadKey } & Transition<AssociationState>)
  /** A ServiceAccount's IRSA annotation. */
  | ({ type: "annotation"; key: WorkloadKey } & Transition<RoleRef>)
  /** An add-on's IRSA role. */
  | ({ type: "addon-role"; addon: string } & Transition<RoleRef>)
  | ({ type: "rbac"; namespace: string } & Transition<RbacState>);

export type EffectOf<Type extends Effect["type"]> = Extract<Effect, { type: Type }>;

/** An effect on who may sign in to the cluster. A step has at most one. */
export type SignInEffect = EffectOf<"entry" | "row" | "account" | "mode">;

export function signInEffect({ effects = [] }: { effects?: Effect[] }): SignInEffect | undefined {
  return effects.find((effect): effect is SignInEffect =>
    ["entry", "row", "account", "mode"].includes(effect.type),
  );
}

/** `key` is the object's natural key in any spelling: an ARN, a role's name or address, and so on. */
export function effectKey(type: Effect["type"], key: string = ""): string {
  if (type === "entry") return `entry ${principalKey(key)}`;
  return `${type} ${type === "row" ? rowKey(key) : key.toLowerCase()}`;
}

/** Every `effectKey` under which an effect is found. */
export function keysOfEffect(effect: Effect): string[] {
  return naturalKeys(effect).flatMap((key) => (key === undefined ? [] : effectKey(effect.type, key)));
}

function naturalKeys(effect: Effect): (string | undefined)[] {
  switch (effect.type) {
    case "entry":
    case "row":
      return [effect.arn];
    case "account":
      return [effect.account];
    case "mode":
      return [""];
    case "role":
      return [effect.name, effect.ref];
    case "trust":
      return [effect.name];
    case "association":
    case "annotation":
      return [effect.key];
    case "addon-role":
      return [effect.addon];
    case "rbac":
      return [effect.namespace];
  }
}

/** Effects by `effectKey`. Of two on one object, the later counts. */
export type EffectIndex = Map<string, Effect>;

export function indexEffects(effects: Effect[]): EffectIndex {
  return new Map(effects.flatMap((effect) => keysOfEffect(effect).map((key) => [key, effect] as const)));
}

export function findEffect<Type extends Effect["type"]>(
  effects: EffectIndex,
  type: Type,
  key?: string,
): EffectOf<Type> | undefined {
  return effects.get(effectKey(type, key)) as EffectOf<Type> | undefined;
}

export function isSwitchToApi(effect: Effect | undefined): boolean {
  return effect?.type === "mode" && effect.after === "API";
}
