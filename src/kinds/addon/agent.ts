import { addressOf } from "../../model/address.ts";
import { AGENT, listedAgent } from "../../model/config-parts.ts";
import { mapFields, scalarField } from "../../model/fields.ts";
import { block, decided, type Goal, refused, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { shellCommand } from "../../model/shell.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import type { ClusterDeclaration } from "../kind.ts";
import { type AgentSettings, agentToInstall, hasNodeGroups, ownAgent } from "../workload/agent.ts";
import { awaitAddon } from "./diff.ts";
import { addonFact, type AddonWrite } from "./live.ts";
import { chooseVersion } from "./version.ts";

/**
 * The one add-on that is installed, as associations do nothing without it. An installed one is left alone.
 * One that is not `listed` is installed only for nodes that no other agent serves.
 */
export function agentGoal(listed: AgentSettings | undefined, marks: StringMap): Goal {
  return {
    address: addressOf("addon", AGENT),
    needs: [],
    describedBy: [addonFact],
    decide(snapshot) {
      const live = snapshot.get(addonFact, AGENT);
      if (live?.status === "CREATE_FAILED") {
        const message = `The add-on ${AGENT} is in CREATE_FAILED. See why with ${describeAgentCommand(snapshot)}, delete it, and run again.`;
        return refused("update", "addon-failed", message);
      }
      if (live?.status === "CREATING" || live?.status === "DELETING") return awaitAddon(live);
      if (live) return unchanged("is installed");
      const config = agentToInstall(listed, snapshot);
      if (!config) return unchanged(ownAgent(snapshot) ? "was installed by hand" : "is built into Auto Mode");

      const { version, findings = [], blocked } = chooseVersion(AGENT, config.version, snapshot);
      const { configurationValues } = config;
      const { tags = {}, resolveConflicts, namespace, fault } = config.agent ?? {};
      const settings = { version, configurationValues, resolveConflicts, namespace };
      const write: AddonWrite = { op: "CreateAddon", addon: AGENT, ...settings, tags: { ...tags, ...marks } };
      const fields = [
        ...Object.entries(settings).flatMap(([path, value]) => scalarField(path, undefined, value)),
        ...mapFields("tags", {}, tags),
      ];
      return block(
        decided("create", "is not installed", { fields, findings, writes: [write] }),
        fault ?? blocked,
      );
    },
  };
}

export function agentFindings({ config, specs }: ClusterDeclaration, snapshot: Snapshot): Finding[] {
  const used = specs.associations.size > 0 || specs.addons.some(({ spec }) => spec.associations?.length);
  const listed = listedAgent(config);
  if (!used || listed) return [];
  const status = attemptOr(() => snapshot.get(addonFact, AGENT)?.status, "unknown");
  if (status !== undefined && status !== "DELETING") return [];
  const { autoMode } = snapshot.get(clusterFact);
  if (autoMode && config.managedNodeGroups.length === 0 && !hasNodeGroups(snapshot)) return [];
  // A run that has no other need of Kubernetes does not reach it for this.
  if (specs.accounts.size > 0 && attemptOr(() => ownAgent(snapshot), undefined)) return [];
  return [
    {
      code: "missing-agent",
      severity: "warning",
      message: `The add-on ${AGENT} is ${status ? "being deleted" : "not installed"}. Unless the agent runs some other way, associations give pods no credentials${autoMode ? " on the nodes that Auto Mode does not run" : ""}.`,
      fix: `List ${AGENT} under addons to have it installed.`,
    },
  ];
}

export function describeAgentCommand(snapshot: Snapshot): string {
  const { name, region } = snapshot.get(clusterFact);
  return shellCommand(
    "aws",
    "eks",
    "describe-addon",
    "--cluster-name",
    name,
    "--addon-name",
    AGENT,
    "--region",
    region,
  );
}
