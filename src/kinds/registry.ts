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
import { providerHandlers, providerReaders } from "./oidc-provider/io.ts";
import { rbacHandlers, rbacReaders } from "./rbac/io.ts";
import { serviceAccountHandlers, serviceAccountReaders } from "./service-account/io.ts";
import { stackReaders } from "./stack/observe.ts";
import { stackHandlers } from "./stack/writes.ts";
import { workloadReaders } from "./workload/observe.ts";

interface Kind {
  readers?: (cloud: Cloud) => Reader[];
  handlers?: (cloud: Cloud) => object;
}

const KINDS: Kind[] = [
  { readers: clusterReaders, handlers: modeHandlers },
  { readers: iamReaders, handlers: iamHandlers },
  { readers: stackReaders, handlers: stackHandlers },
  { readers: providerReaders, handlers: providerHandlers },
  { readers: associationReaders, handlers: associationHandlers },
  { readers: entryReaders, handlers: entryHandlers },
  { readers: addonReaders, handlers: addonHandlers },
  { readers: namespaceReaders, handlers: namespaceHandlers },
  { readers: serviceAccountReaders, handlers: serviceAccountHandlers },
  { readers: awsAuthReaders, handlers: awsAuthHandlers },
  { readers: rbacReaders, handlers: rbacHandlers },
  { readers: workloadReaders },
  { readers: managedPolicyReaders },
  { readers: authorizationReaders },
];

export function allReaders(cloud: Cloud): Reader[] {
  return KINDS.flatMap((kind) => kind.readers?.(cloud) ?? []);
}

type Perform = (write: Write, say: (message: string) => void) => Promise<void>;

/** Carries out a write of any kind. */
export function createWriter(cloud: Cloud): Perform {
  const handlers = KINDS.flatMap((kind) => Object.entries(kind.handlers?.(cloud) ?? {}));
  const byOp = new Map(handlers as [string, Perform][]);
  return (write, say) => {
    const handler = byOp.get(write.op);
    if (!handler) throw new Error(`no handler for the write "${write.op}"`);
    return handler(write, say);
  };
}
