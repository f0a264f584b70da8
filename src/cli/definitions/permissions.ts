import { type Command, Option } from "commander";
import { COMMANDS } from "../../permissions/commands.ts";
import type { PermissionsFlags } from "../commands/permissions.ts";
import { addClusterFlags, addExamples, addOutputFlags, addRunFlags, type Bind } from "../flags.ts";

/** The flags of a run that bear on what it needs, and how. */
const RUN_FLAGS: Record<string, string> = {
  prune: "add removal, for each section that the file has",
  exclusive: "needs no more rights than --prune",
  "fail-on": "add the reads that look for what is unmanaged",
  claim: "needs no more rights than an update",
  owner: 'the owner whose marked roles may be written (default: the file\'s, or "default")',
  roles: "whether new roles are made in a stack or directly in IAM",
  "cfn-role-arn": "move what stacks do to a policy for this role",
  "assume-role-arn": "the role that gets the policy, which shows the account",
  "expect-account": "the account to write in ARNs (default: *)",
};

export function definePermissions(program: Command, bind: Bind): void {
  const permissions = program
    .command("permissions")
    .description("print the IAM policy and the Kubernetes RBAC that a run needs, with no network");
  addOutputFlags(addClusterFlags(permissions), ["text", "json"])
    .optionsGroup("The run:")
    .addOption(
      new Option("--for <commands...>", "the commands")
        .choices(COMMANDS)
        .default(["plan", "apply"], "plan apply"),
    );
  addRunFlags(permissions, RUN_FLAGS);
  addExamples(
    permissions,
    [
      "permissions -f cluster.yaml",
      "permissions -f cluster.yaml --prune --owner platform -o json | jq '.clusters[0].apply.iam'",
      "permissions --cluster prod --region us-west-2 --for audit",
    ],
    "Give it the flags that the run will have. The policy for apply includes the one for plan.",
  );
  bind<PermissionsFlags>(permissions, async (flags) =>
    (await import("../commands/permissions.ts")).permissionsCommand(flags),
  );
}
