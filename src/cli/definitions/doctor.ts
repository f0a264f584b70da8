import type { Command } from "commander";
import type { DoctorFlags } from "../commands/doctor.ts";
import {
  addClusterFlags,
  addConnectionFlags,
  addExamples,
  addOutputFlags,
  addRunFlags,
  type Bind,
} from "../flags.ts";

export function defineDoctor(program: Command, bind: Bind): void {
  const doctor = program
    .command("doctor")
    .description("check that a run will work here, or find out by trying");
  addRunFlags(addConnectionFlags(addOutputFlags(addClusterFlags(doctor))), {
    prune: "check the rights to remove, too",
    owner: 'the owner that the apply will have (default: "default")',
    roles: "whether it makes new roles in a stack or directly in IAM",
    "cfn-role-arn": "the role that CloudFormation acts as",
  })
    .optionsGroup("The canary:")
    .option("--canary", "make, change and delete objects of its own, which have no permissions")
    .option("--approve", "let the canary write");
  addExamples(
    doctor,
    [
      "doctor -f cluster.yaml",
      "doctor --cluster prod --region us-west-2 --canary --approve",
      "doctor --sandbox --cluster demo --canary --approve -o json",
    ],
    "It exits with 2 if a check fails, and otherwise with 1 if one could not be made.\nThe canary's JSON holds no account id and no name of yours.",
  );
  bind<DoctorFlags>(doctor, async (flags) => (await import("../commands/doctor.ts")).doctorCommand(flags));
}
