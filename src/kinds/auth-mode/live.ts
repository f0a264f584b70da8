import type { AuthenticationMode } from "../../model/config.ts";

export interface ModeWrite {
  op: "SetAuthenticationMode";
  mode: AuthenticationMode;
}
