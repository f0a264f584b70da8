import { deleteJob } from "../../engine/jobs/delete.ts";
import type { ChangeFlags } from "../flags.ts";
import { carryOut } from "../reconcile.ts";
import { withSession } from "../session.ts";

export function deleteCommand(flags: ChangeFlags): Promise<number> {
  return withSession({ ...flags, namesSuffice: true }, "files", (session) =>
    carryOut(session, flags, deleteJob(flags)),
  );
}
