import type { KindName } from "../model/address.ts";
import { entryKind } from "./access-entry/kind.ts";
import { addonKind } from "./addon/kind.ts";
import { associationKind } from "./association/kind.ts";
import { modeKind } from "./auth-mode/kind.ts";
import { awsAuthKind } from "./aws-auth/kind.ts";
import type { Kind } from "./kind.ts";
import { namespaceKind } from "./namespace/kind.ts";
import { providerKind } from "./oidc-provider/kind.ts";
import { rbacKind } from "./rbac/kind.ts";
import { roleKind } from "./role/kind.ts";
import { serviceAccountKind } from "./service-account/kind.ts";
import { trustKind } from "./trust/kind.ts";

/** Goals that are ready at the same time start in this order, which has the slowest first. */
export const KINDS: Record<KindName, Kind> = {
  "oidc-provider": providerKind,
  addon: addonKind,
  role: roleKind,
  trust: trustKind,
  "service-account": serviceAccountKind,
  "pod-identity": associationKind,
  "access-entry": entryKind,
  "aws-auth": awsAuthKind,
  rbac: rbacKind,
  namespace: namespaceKind,
  "auth-mode": modeKind,
};
