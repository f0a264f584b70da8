import { AUTH_MODE, AUTH_MODE_FOR_ENTRIES, type GoalId, type KindName, kindOf } from "../../model/address.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import { block, decided, type Decision, type Goal, goalId, unchanged } from "../../model/goal.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { entryFact, entryIndexFact, entryPoliciesFact, policyHoldersFact } from "../access-entry/live.ts";
import { awsAuthFact } from "../aws-auth/live.ts";
import { clusterFact, fargateProfilesFact, laterMode, liveCompute, nodeGroupsFact } from "../cluster/live.ts";
import type { ModeWrite } from "./live.ts";

const BOTH = "API_AND_CONFIG_MAP";

/** Another update of the cluster may take an hour, so only `--timeout` ends the wait for it. */
const SHARED = { address: AUTH_MODE, describedBy: [clusterFact], retryForMs: Infinity };

/** The two stages of a mode change: one before the entries among `others`, and one after them. */
export function modeGoals(stated: AuthenticationMode, others: Goal[]): Goal[] {
  const idsUnder = (kind: KindName, goals: Goal[]): GoalId[] =>
    goals.filter(({ address }) => kindOf(address) === kind).map(goalId);
  const first: Goal = {
    ...SHARED,
    stage: "entries",
    needs: [],
    // Only a switch calls for these repairs, so a run that stopped after it would not find them again.
    after: idsUnder(
      "aws-auth",
      others.filter(({ incidental, removes }) => incidental && !removes),
    ),
    decide: (snapshot) => diffFirstStep(stated, snapshot),
  };
  const last: Goal = {
    ...SHARED,
    needs: [AUTH_MODE_FOR_ENTRIES, ...(stated === "API" ? idsUnder("access-entry", others) : [])],
    decide: (snapshot) => diffLastStep(stated, snapshot),
  };
  return [first, last];
}

function diffFirstStep(stated: AuthenticationMode, snapshot: Snapshot): Decision {
  const { mode } = snapshot.get(clusterFact);
  if (mode !== "CONFIG_MAP" || stated === "CONFIG_MAP") return unchanged("matches");
  // If the nodes' roles cannot be read, nobody can make sure that they may still join.
  liveCompute(snapshot);
  return block(change(mode, BOTH), neverActive(snapshot));
}

function diffLastStep(stated: AuthenticationMode, snapshot: Snapshot): Decision {
  const { mode } = snapshot.get(clusterFact);
  if (laterMode(mode, stated) !== stated) {
    const message = `The cluster's authentication mode is ${mode}, and EKS cannot go back to ${stated}. State ${mode} in the file.`;
    return block(change(mode, stated), { code: "mode-backwards", message });
  }
  if (mode === stated || stated !== "API") return unchanged("matches");
  const decision = block(change(mode, "API"), neverActive(snapshot));
  return {
    ...decision,
    ...(mode === "CONFIG_MAP" && {
      fields: decision.fields.map((field) => ({ ...field, via: [BOTH] })),
      writes: [],
    }),
    recheck: [
      awsAuthFact,
      entryIndexFact,
      entryFact,
      entryPoliciesFact,
      policyHoldersFact,
      nodeGroupsFact,
      fargateProfilesFact,
    ],
  };
}

/** A switch waits for the cluster to be active, so it is blocked in a status that never leads there. */
function neverActive(snapshot: Snapshot): Blocked | undefined {
  const { status } = snapshot.get(clusterFact);
  if (status !== "FAILED" && status !== "DELETING") return undefined;
  const message = `The cluster is ${status}, so EKS will not change its mode. Leave authenticationMode as it is.`;
  return { code: "cluster-not-active", message };
}

function change(from: AuthenticationMode, to: AuthenticationMode): Decision {
  const write: ModeWrite = { op: "SetAuthenticationMode", mode: to };
  const fields = [{ path: "authenticationMode", from, to }];
  return decided("update", `is ${from}`, {
    fields,
    writes: [write],
    effects: [{ type: "mode", before: from, after: to }],
  });
}
