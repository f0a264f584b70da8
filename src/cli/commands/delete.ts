import { deleteJob } from "../../engine/jobs/delete.ts";
import type { ChangeFlags } from "../flags.ts";
import { runJob } from "../reconcile.ts";
import { withSession } from "../session.ts";

export function deleteCommand(flags: ChangeFlags): Promise<number> {
  return withSession({ ...flags, namesSuffice: true }, "files", (session) =>
    runJob(session, flags, deleteJob(flags)),
  );
}
