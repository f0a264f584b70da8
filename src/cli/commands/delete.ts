import { defaultOptions } from "../../model/goal.ts";
import { deletionGoals } from "../../planner/goals/deletion.ts";
import type { ChangeFlags } from "../flags.ts";
import { carryOut, selectionOf } from "../reconcile.ts";
import { withSession } from "../session.ts";

export function deleteCommand(flags: ChangeFlags): Promise<number> {
  return withSession(flags, "files", (session) =>
    carryOut(session, {
      flags,
      selection: selectionOf(flags),
      goalSet: (config, snapshot) => deletionGoals(config, defaultOptions(flags), snapshot),
    }),
  );
}
