import { parseArgs } from "node:util";
import { shellCommand } from "../model/shell.ts";

/* What to do in place of an eksctl command that idrecon does by editing the file. */

const SECTIONS = new Map([
  ["iamserviceaccount", { section: "iam.serviceAccounts", addresses: "service-account/*,role/irsa/*" }],
  ["podidentityassociation", { section: "iam.podIdentityAssociations", addresses: "pod-identity/*" }],
  ["accessentry", { section: "accessConfig.accessEntries", addresses: "access-entry/*" }],
  ["iamidentitymapping", { section: "iamIdentityMappings", addresses: "aws-auth/*" }],
  ["addon", { section: "addons", addresses: "addon/*" }],
]);

const SETTINGS = new Map([
  ["associate-iam-oidc-provider", "iam.withOIDC: true"],
  ["update-authentication-mode", "accessConfig.authenticationMode"],
]);

/** The values that the advice repeats. */
const FLAGS = {
  "config-file": { type: "string", short: "f" },
  cluster: { type: "string", short: "c" },
  region: { type: "string", short: "r" },
} as const;

/** Undefined unless the arguments start as one of eksctl's commands that idrecon does not have. */
export function eksctlAdvice(args: string[]): string | undefined {
  const [verb = "", word = ""] = args;
  const { values } = parseArgs({ args, options: FLAGS, strict: false });
  const given = (name: keyof typeof FLAGS): string | undefined => {
    const value = values[name];
    return typeof value === "string" ? value : undefined;
  };
  const file = given("config-file") ?? "FILE";
  const apply = (...flags: string[]): string =>
    shellCommand("idrecon", "apply", "-f", file, ...flags, "--approve");
  const lead = `"${verb} ${word}" is eksctl's command, and idrecon works from the file.`;

  if (verb === "utils") {
    const setting = SETTINGS.get(word);
    return setting && `${lead} Set ${setting}, and run ${apply()}.`;
  }
  const resource = word.replace(/ies$/, "y").replace(/s$/, "");
  const known = SECTIONS.get(resource);
  if (!known) {
    const sections = [...SECTIONS.values()].map(({ section }) => section).join(", ");
    const advice = `idrecon has no command "${verb}", and manages only a cluster's identity. Edit ${sections} in the file, and run ${apply()}. Use eksctl for the rest.`;
    return verb === "delete" ? undefined : advice;
  }
  const { section, addresses } = known;
  if (verb === "get") {
    const region = given("region");
    const cluster = given("config-file")
      ? ["-f", file]
      : ["--cluster", given("cluster") ?? "NAME", ...(region ? ["--region", region] : [])];
    return `${lead} To see the cluster's ${section}, run ${shellCommand("idrecon", "export", ...cluster, "--include", addresses)}.`;
  }
  if (resource === "addon") {
    const edit =
      verb === "delete"
        ? "Set podIdentityAssociations: [] for it"
        : "Give its role or its podIdentityAssociations";
    return `${lead} It manages only an add-on's identity, so eksctl still installs, upgrades and removes it. ${edit} under addons, and run ${apply()}.`;
  }
  if (verb === "delete") {
    return `${lead} Take the entry out of ${section}, and run ${apply("--prune", "--owner", "NAME")}. For one that eksctl made, first run ${apply("--claim", "--owner", "NAME")} while it is still in the file.`;
  }
  return `${lead} ${verb === "create" ? "Add the entry to" : "Edit the entry in"} ${section}, and run ${apply()}.`;
}
