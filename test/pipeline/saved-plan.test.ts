import { expect, test } from "vitest";
import { bind, EVERYTHING } from "../access/rbac.ts";
import { entryAt, expectExit, grantsOf, MASTERS, mapRole, OURS, PRUNE, VIEW } from "../access/support.ts";
import {
  accessEntry,
  type Bed,
  blocks,
  type ConfigSpec,
  grant,
  roleArn,
  startBed,
} from "../support/index.ts";

async function review(bed: Bed, file: ConfigSpec, ...flags: string[]): Promise<string[]> {
  return ["--plan", bed.write(expectExit(await bed.plan(file, ...flags), 0).stdout, "plan.json"), ...flags];
}

test("nothing is written for another cluster, or once any grant or removal goes beyond the reviewed plan", async () => {
  const bed = await startBed();
  bed.scene.addCluster("stage");
  const team = bed.scene.addRole("team");
  const file = {
    accessEntries: [accessEntry(team, { accessPolicies: [grant("View", "shop")] })],
    mappings: [{ arn: roleArn("row"), groups: ["dev"] }],
  };
  const flags = await review(bed, file, ...PRUNE);
  const refusal = async (changed: ConfigSpec): Promise<string[]> => {
    const run = expectExit(await bed.apply(changed, ...flags), 1);
    expect(run.written).toEqual([]);
    return run.json.errors.map(({ code }) => code);
  };
  expect(await refusal({ ...file, name: "stage" })).toEqual(["plan-mismatch"]);
  const wider = {
    accessEntries: [accessEntry(team, { accessPolicies: [grant("View")] })],
    mappings: [{ arn: roleArn("row"), groups: MASTERS }],
  };
  expect(await refusal(wider)).toEqual(["not-reviewed", "not-reviewed"]);
  bed.prod.addEntry(bed.scene.addRole("newer"), { tags: OURS });
  expect(await refusal(file)).toEqual(["not-reviewed"]);
});

test("a run may not keep what the reviewed update took away, nor change what it left alone", async () => {
  const bed = await startBed();
  const [team, other] = [bed.scene.addRole("team"), bed.scene.addRole("other")];
  const file = (ofTeam: string[], ofOther: string[]): ConfigSpec => ({
    accessEntries: [
      accessEntry(other, { kubernetesGroups: ofOther }),
      accessEntry(team, { kubernetesGroups: ofTeam }),
    ],
  });
  await bed.expectApplied(file(["old"], []));
  const flags = await review(bed, file(["new"], []));
  const run = expectExit(await bed.apply(file(["old", "new"], ["dev"]), ...flags), 1);
  expect(run.json.errors.map(({ message }) => message)).toEqual([
    `On prod, ${entryAt(other)} is not as reviewed: it would be updated in kubernetesGroups (reviewed: unchanged). Plan again.`,
    `On prod, ${entryAt(team)} is not as reviewed: it would keep old in kubernetesGroups. Plan again.`,
  ]);
});

test("a group that is bound during the run is held to the reviewed plan", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const team = bed.scene.addRole("team");
  const file = {
    mode: "API_AND_CONFIG_MAP",
    accessEntries: [accessEntry(team, { kubernetesGroups: ["dev"] })],
  };
  const flags = await review(bed, file);
  bed.faults.before("UpdateClusterConfig", () => bind(bed, "dev", [EVERYTHING]));
  expect(blocks(expectExit(await bed.apply(file, ...flags), 1))).toEqual({ [entryAt(team)]: "not-reviewed" });
});

test("the diff after a 409 is held to the reviewed plan", async () => {
  const bed = await startBed();
  const team = bed.scene.addRole("team");
  const file = { accessEntries: [accessEntry(team, { accessPolicies: [grant("Edit")] })] };
  const flags = await review(bed, file);
  bed.faults.before("CreateAccessEntry", () => void bed.prod.addEntry(team, { policies: [VIEW] }));
  const run = expectExit(await bed.apply(file, ...flags), 1);
  expect([blocks(run), grantsOf(bed, team)]).toEqual([{ [entryAt(team)]: "not-reviewed" }, [VIEW]]);
});

test("one reviewed plan covers both steps of a mode change, and what a failure leaves of it", async () => {
  const bed = await startBed({
    cluster: { mode: "CONFIG_MAP" },
    settings: { modeSwitchCreatesEntries: false },
  });
  bed.prod.addFargateProfile("batch");
  const [admins, team] = [mapRole(bed, bed.scene.addRole("admins"), MASTERS), bed.scene.addRole("team")];
  const admin = { kubernetesUsername: "admin", accessPolicies: [grant("ClusterAdmin")] };
  const file = {
    mode: "API",
    accessEntries: [admins, team, bed.scene.callerArn].map((arn) => accessEntry(arn, admin)),
  };
  const flags = await review(bed, file);
  const denial = bed.faults.deny("eks:AssociateAccessPolicy");
  expectExit(await bed.apply(file, ...flags), 1);
  denial.remove();
  await bed.expectApplied(file, ...flags);
  expect([bed.prod.state.mode, bed.prod.access(admins).admin, bed.prod.access(team).admin]).toEqual([
    "API",
    true,
    true,
  ]);
});
