import { type Kind, none } from "../kind.ts";
import { NO_RIGHTS } from "../common/rights.ts";

/** No file declares a trust edit. Only `migrate pod-identity` makes one, and asks for the rights to. */
export const trustKind: Kind = {
  declare: none,
  remove: none,
  leftovers: none,
  export: none,
  permissions: () => NO_RIGHTS,
};
