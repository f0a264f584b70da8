import { type Command, Option } from "commander";
import type { EntriesFlags, PodIdentityFlags } from "../commands/migrate.ts";
import { addApprovalFlags, addExamples, type Bind, matching } from "../flags.ts";
import { planningCommand } from "./changes.ts";

export function defineMigrations(program: Command, bind: Bind): void {
  const migrate = program.command("migrate").description("move to pod identity or to access entries");
  definePodIdentity(migrate.command("pod-identity"), bind);
  defineEntries(migrate.command("access-entries"), bind);

  const utils = program.command("utils").description("the migrations, as eksctl spells them");
  definePodIdentity(utils.command("migrate-to-pod-identity"), bind);
  defineEntries(utils.command("migrate-to-access-entry"), bind);
}

function migrationCommand(command: Command): Command {
  return addApprovalFlags(planningCommand(command))
    .optionsGroup("Migration:")
    .option("--write-config", "update the -f file to say what is now true");
}

function definePodIdentity(command: Command, bind: Bind): void {
  migrationCommand(command)
    .description("give each IRSA ServiceAccount an association with the same role")
    .option(
      "--remove-oidc-provider-trust-relationship",
      "then remove its annotation and OIDC trust, once no running pod uses them",
    )
    .addOption(
      new Option(
        "--rollback",
        "go back: restore OIDC trust and annotation, then delete the association",
      ).conflicts("removeOidcProviderTrustRelationship"),
    );
  addExamples(command, [
    "migrate pod-identity --cluster prod --region us-west-2",
    "migrate pod-identity -f cluster.yaml --include 'apps/*' --approve",
    "migrate pod-identity -f cluster.yaml --approve --remove-oidc-provider-trust-relationship --write-config",
    "migrate pod-identity -f cluster.yaml --rollback --include shop/cart --approve --write-config",
  ]);
  bind<PodIdentityFlags>(command, async (flags) =>
    (await import("../commands/migrate.ts")).migratePodIdentityCommand(flags),
  );
}

function defineEntries(command: Command, bind: Bind): void {
  migrationCommand(command)
    .description("give each working aws-auth row an access entry with the same access")
    .addOption(
      new Option("--target-authentication-mode <mode>", "the mode to end in; API cannot be undone")
        .choices(["API_AND_CONFIG_MAP", "API"])
        .default("API_AND_CONFIG_MAP"),
    )
    .option(
      "--username-prefix <name>",
      "move a row whose username is a bare {{SessionName}}, as NAME:{{SessionName}}",
      matching(
        /^(?!(?:system|eks|aws|amazon|iam)$)[\w.-]+$/,
        "Give a word such as team, with no colon. EKS reserves system, eks, aws, amazon and iam.",
      ),
    );
  addExamples(command, [
    "migrate access-entries --cluster prod --region us-west-2",
    "migrate access-entries -f cluster.yaml --approve --write-config",
    "migrate access-entries -f cluster.yaml --approve --target-authentication-mode API",
  ]);
  bind<EntriesFlags>(command, async (flags) =>
    (await import("../commands/migrate.ts")).migrateEntriesCommand(flags),
  );
}
