import { plainIntent } from "../../model/goal.ts";
import { deletionDesire } from "../../planner/desire/deletion.ts";
import type { ChangeFlags } from "../flags.ts";
import { carryOut, selectionOf } from "../reconcile.ts";
import { withSession } from "../session.ts";

export function deleteCommand(flags: ChangeFlags): Promise<number> {
  return withSession(flags, "files", (session) =>
    carryOut(session, {
      flags,
      selection: selectionOf(flags),
      desire: (config, snapshot) => deletionDesire(config, plainIntent(flags), snapshot),
    }),
  );
}
