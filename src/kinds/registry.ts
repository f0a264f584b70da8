import type { KindName } from "../model/address.ts";
import type { Write } from "../model/goal.ts";
import type { Reader } from "../observer/observer.ts";
import { entryReaders } from "./access-entry/observe.ts";
import { entryHandlers } from "./access-entry/writes.ts";
import { addonReaders } from "./addon/observe.ts";
import { addonHandlers } from "./addon/writes.ts";
import { associationReaders } from "./association/observe.ts";
import { associationHandlers } from "./association/writes.ts";
import { modeHandlers } from "./auth-mode/writes.ts";
import { authorizationReaders } from "./authorization/observe.ts";
import { awsAuthHandlers, awsAuthReaders } from "./aws-auth/io.ts";
import type { Cloud } from "./cloud.ts";
import { clusterReaders } from "./cluster/observe.ts";
import { iamReaders } from "./iam/observe.ts";
import { iamHandlers } from "./iam/writes.ts";
import { managedPolicyReaders } from "./managed-policy/observe.ts";
import { namespaceHandlers, namespaceReaders } from "./namespace/io.ts";
import { neighbourReaders } from "./neighbour/observe.ts";
import { providerHandlers, providerReaders } from "./oidc-provider/io.ts";
import { otherAccessReaders } from "./other-access/observe.ts";
import { rbacHandlers, rbacReaders } from "./rbac/io.ts";
import { serviceAccountHandlers, serviceAccountReaders } from "./service-account/io.ts";
import { stackReaders } from "./stack/observe.ts";
import { stackHandlers } from "./stack/writes.ts";
import { workloadReaders } from "./workload/observe.ts";

/** The side of a kind that does I/O. Its pure side is in `kinds.ts`. */
interface KindIo {
  readers: ((cloud: Cloud) => Reader[])[];
  handlers: ((cloud: Cloud) => object)[];
}

const KIND_IO = {
  "auth-mode": { readers: [], handlers: [modeHandlers] },
  "oidc-provider": { readers: [providerReaders], handlers: [providerHandlers] },
  role: { readers: [], handlers: [iamHandlers, stackHandlers] },
  // A trust edit is made with a role's writes.
  trust: { readers: [], handlers: [] },
  namespace: { readers: [namespaceReaders], handlers: [namespaceHandlers] },
  "service-account": { readers: [serviceAccountReaders], handlers: [serviceAccountHandlers] },
  "pod-identity": { readers: [associationReaders], handlers: [associationHandlers] },
  "access-entry": { readers: [entryReaders], handlers: [entryHandlers] },
  "aws-auth": { readers: [awsAuthReaders], handlers: [awsAuthHandlers] },
  addon: { readers: [addonReaders], handlers: [addonHandlers] },
  rbac: { readers: [rbacReaders], handlers: [rbacHandlers] },
} satisfies Record<KindName, KindIo>;

/** Facts that belong to no one kind. */
const SHARED_READERS = [
  clusterReaders,
  neighbourReaders,
  iamReaders,
  stackReaders,
  workloadReaders,
  managedPolicyReaders,
  authorizationReaders,
  otherAccessReaders,
];

export function allReaders(cloud: Cloud): Reader[] {
  const ofKinds = Object.values<KindIo>(KIND_IO).flatMap(({ readers }) => readers);
  return [...SHARED_READERS, ...ofKinds].flatMap((readers) => readers(cloud));
}

type Perform = (write: Write, say: (message: string) => void) => Promise<void>;
type KeysOfEach<Union> = Union extends unknown ? keyof Union : never;
type HandledOp = KeysOfEach<ReturnType<(typeof KIND_IO)[KindName]["handlers"][number]>>;

/** Carries out a write of any kind. */
export function createWriter(cloud: Cloud): Perform {
  const handlers = Object.values<KindIo>(KIND_IO).flatMap((kind) => kind.handlers);
  const byOp: Record<HandledOp, Perform> = Object.assign({}, ...handlers.map((make) => make(cloud)));
  // An `Op` with no handler is a type error here.
  return (write, say) => byOp[write.op](write, say);
}
