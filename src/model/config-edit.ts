import type { AccessEntryConfig, AuthenticationMode } from "./config.ts";
import type { JsonObject } from "./json.ts";

export interface MovedAccount {
  namespace: string;
  name: string;
  roleArn: string;
  /** The role as an association's fields, where it was made for this ServiceAccount and they can say all that it has. */
  policies?: JsonObject;
}

/** What a migration made true, in terms of the user's file. */
export type ConfigEdit =
  /** Moves the entry from `iam.serviceAccounts` if it is there, else adds one. */
  | (MovedAccount & {
      type: "use-pod-identity";
      /** Helm or the like makes the ServiceAccount, so the file must not. */
      madeElsewhere?: boolean;
    })
  /** Turns a listed add-on's IRSA fields into one association. */
  | (MovedAccount & { type: "addon-pod-identity"; addon: string })
  /** Moves the entry back from `iam.podIdentityAssociations`. */
  | { type: "use-irsa"; namespace: string; name: string }
  /** Turns a listed add-on's associations into IRSA fields. `policies` describe a role that is its own. */
  | { type: "addon-irsa"; addon: string; roleArn: string; policies?: JsonObject }
  | { type: "set-with-oidc" }
  | { type: "list-addon"; addon: string }
  | { type: "set-authentication-mode"; mode: AuthenticationMode }
  /** `onlyIfMapped`: only in place of the file's own mapping for the principal. */
  | { type: "add-access-entry"; entry: Omit<AccessEntryConfig, "at">; onlyIfMapped?: boolean }
  /** Removes every mapping for this principal, however its ARN is spelled, or for this account. */
  | { type: "remove-mapping"; principalOrAccount: string };
