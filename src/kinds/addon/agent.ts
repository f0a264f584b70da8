import { addressOf } from "../../model/address.ts";
import { AGENT, listedAgent } from "../../model/config-parts.ts";
import { scalarField } from "../../model/fields.ts";
import { decided, type Goal, refused, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import type { Declaration } from "../kind.ts";
import { type AgentSettings, agentToInstall, hasNodeGroups, ownAgent } from "../workload/agent.ts";
import { awaitAddon } from "./diff.ts";
import { addonFact, type AddonWrite } from "./live.ts";

/** EKS takes only a whole version; for `latest` or a prefix it is left to choose. */
const WHOLE_VERSION = /^v\d+\.\d+\.\d+-eksbuild\.\d+$/;

/**
 * The one add-on that is installed, as associations do nothing without it. An installed one is left alone.
 * One that is not `listed` is installed only for nodes that no other agent serves.
 */
export function agentGoal(listed: AgentSettings | undefined, tags: StringMap): Goal {
  return {
    address: addressOf("addon", AGENT),
    needs: [],
    describedBy: [addonFact],
    decide(snapshot) {
      const live = snapshot.get(addonFact, AGENT);
      if (live?.status === "CREATE_FAILED") {
        const message = `The add-on ${AGENT} is in CREATE_FAILED. See why with \`aws eks describe-addon\`, delete it, and run again.`;
        return refused("update", "addon-failed", message);
      }
      if (live?.status === "CREATING" || live?.status === "DELETING") return awaitAddon(live);
      if (live) return unchanged("is installed");
      const config = agentToInstall(listed, snapshot);
      if (!config) return unchanged(ownAgent(snapshot) ? "was installed by hand" : "is built into Auto Mode");

      const version = WHOLE_VERSION.test(config.version ?? "") ? config.version : undefined;
      const { configurationValues } = config;
      const write: AddonWrite = { op: "CreateAddon", addon: AGENT, version, configurationValues, tags };
      const fields = [
        ...scalarField("version", undefined, version),
        ...scalarField("configurationValues", undefined, configurationValues),
      ];
      return decided("create", "is not installed", { fields, writes: [write] });
    },
  };
}

export function agentFindings({ config, specs }: Declaration, snapshot: Snapshot): Finding[] {
  const used = specs.associations.size > 0 || specs.addons.some(({ spec }) => spec.associations?.length);
  const listed = listedAgent(config);
  if (!used || listed || attemptOr(() => snapshot.get(addonFact, AGENT), true)) return [];
  const { autoMode } = snapshot.get(clusterFact);
  if (autoMode && config.managedNodeGroups.length === 0 && !hasNodeGroups(snapshot)) return [];
  // A run that has no other need of Kubernetes does not reach it for this.
  if (specs.accounts.size > 0 && attemptOr(() => ownAgent(snapshot), undefined)) return [];
  return [
    {
      code: "missing-agent",
      severity: "warning",
      message: `The add-on ${AGENT} is not installed. Unless the agent runs some other way, associations give pods no credentials${autoMode ? " on the nodes that Auto Mode does not run" : ""}.`,
      fix: `List ${AGENT} under addons to have it installed.`,
    },
  ];
}
