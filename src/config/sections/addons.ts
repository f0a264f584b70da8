import { AGENT } from "../../model/config-parts.ts";
import type { AddonConfig, AssociationConfig, RoleChoice } from "../../model/config.ts";
import type { ReadContext } from "../context.ts";
import { findPlaceholder, inPlainText, placeholderFault } from "../placeholders.ts";
import type { WrittenAddon, WrittenAssociation } from "../schema/written.ts";
import { installOptions } from "./agent.ts";
import { irsaRoleToMake, keysSet, warnIgnored } from "./roles.ts";
import { associationRole } from "./workloads.ts";

function toAddonAssociation(entry: WrittenAssociation, context: ReadContext): AssociationConfig {
  for (const key of keysSet(entry, ["tags", "wellKnownPolicies"])) {
    const advice = key === "tags" ? "Remove it." : "Use permissionPolicyARNs, permissionPolicy or roleARN.";
    context.error(
      "incompatible-fields",
      context.at(entry, key),
      `An add-on's association cannot have ${key}. ${advice}`,
    );
  }
  const why = "in an add-on's association";
  warnIgnored(entry, ["targetRoleARN", "disableSessionTags", "policy", "createServiceAccount"], why, context);
  return {
    at: context.at(entry),
    namespace: entry.namespace,
    name: entry.serviceAccountName,
    role: associationRole(entry, context),
    createServiceAccount: false,
    tags: {},
  };
}

function toAssociations(entries: WrittenAssociation[], context: ReadContext): AssociationConfig[] {
  const firstLines = new Map<string, number>();
  return entries.map((entry) => {
    const association = toAddonAssociation(entry, context);
    const { name, at } = association;
    const first = firstLines.get(name);
    if (first === undefined) firstLines.set(name, at.line);
    else
      context.error(
        "duplicate-entry",
        at,
        `The add-on lists ${name} twice, first on line ${first}. Keep one.`,
      );
    return association;
  });
}

function irsaRole(entry: WrittenAddon, context: ReadContext): RoleChoice | undefined {
  if (keysSet(entry, ["attachPolicyARNs", "attachPolicy", "wellKnownPolicies"]).length > 0) {
    return { make: irsaRoleToMake(entry, context) };
  }
  warnIgnored(entry, ["permissionsBoundary"], "unless an IRSA role is made for the add-on", context);
  return entry.serviceAccountRoleARN === undefined ? undefined : { arn: entry.serviceAccountRoleARN };
}

/** The agent is the one add-on that idrecon installs, so only its settings must be complete. */
function checkAgent(entry: WrittenAddon, context: ReadContext): void {
  if (entry.podIdentityAssociations?.length) {
    const message = `${AGENT} cannot have associations of its own. Move them to iam.podIdentityAssociations.`;
    context.error("incompatible-fields", context.at(entry, "podIdentityAssociations"), message);
  }
  for (const key of ["version", "configurationValues"] as const) {
    const match = findPlaceholder(entry[key] ?? "", inPlainText);
    if (match) context.error("placeholder", context.at(entry, key), placeholderFault(match[0]).message);
  }
}

export function toAddon(entry: WrittenAddon, context: ReadContext): AddonConfig {
  const [first, second] = keysSet(entry, [
    "serviceAccountRoleARN",
    "attachPolicyARNs",
    "attachPolicy",
    "wellKnownPolicies",
    "podIdentityAssociations",
    "useDefaultPodIdentityAssociations",
  ]);
  if (second) {
    const message = `The add-on ${entry.name} has both ${first} and ${second}, but gets its role in one way only. Keep one.`;
    context.error("incompatible-fields", context.at(entry, second), message);
  }
  const isAgent = entry.name.toLowerCase() === AGENT;
  if (isAgent) checkAgent(entry, context);
  return {
    at: context.at(entry),
    name: entry.name,
    version: entry.version || undefined,
    configurationValues: entry.configurationValues || undefined,
    agent: isAgent ? installOptions(context.nodeOf(entry), context) : undefined,
    irsaRole: irsaRole(entry, context),
    associations: entry.podIdentityAssociations && toAssociations(entry.podIdentityAssociations, context),
    useDefaultAssociations: entry.useDefaultPodIdentityAssociations ?? false,
  };
}
