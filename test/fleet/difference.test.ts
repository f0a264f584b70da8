import { expect, it } from "vitest";
import type { Address } from "../../src/model/address.ts";
import { differenceOf } from "../../src/planner/since/difference.ts";
import { configOf } from "../config/support.ts";
import {
  accessEntry,
  association,
  type ConfigSpec,
  clusterConfig,
  roleArn,
  SQS_FULL,
} from "../support/config.ts";
import { sharedIdentity, stream } from "./support.ts";

const entry = (...groups: string[]) => accessEntry(roleArn("people"), { kubernetesGroups: groups });
const PODS = [association("apps/web"), association("apps/db")];
const BEFORE: ConfigSpec = { accessEntries: [entry("a", "b")], associations: PODS };
const ENTRY: Address = `access-entry/${roleArn("people")}`;
const [WEB_ROLE, DB_ROLE]: Address[] = ["role/pod-identity/apps/web", "role/pod-identity/apps/db"];
const ADDRESSES: Address[] = [
  ENTRY,
  "pod-identity/apps/web",
  WEB_ROLE,
  DB_ROLE,
  "auth-mode",
  "role/addon/vpc-cni",
];
const edited = (spec: ConfigSpec) => clusterConfig({ ...BEFORE, ...spec });

it.each([
  ["another order", edited({ accessEntries: [entry("b", "a")], associations: PODS.toReversed() }), "none"],
  ["a section that eksctl alone reads", edited({ extra: { vpc: { cidr: "10.0.0.0/16" } } }), "none"],
  ["an entry's groups", edited({ accessEntries: [entry("a")] }), [ENTRY]],
  [
    "a role's policy",
    edited({ associations: [association("apps/web", { permissionPolicyARNs: [SQS_FULL] }), PODS[1]] }),
    ["pod-identity/apps/web", WEB_ROLE],
  ],
  [
    "the cluster's tags",
    edited({ metadata: { tags: { env: "live" } } }),
    [WEB_ROLE, DB_ROLE, "role/addon/vpc-cni"],
  ],
  ["the mode", edited({ mode: "API" }), ["auth-mode"]],
  [
    "an add-on",
    edited({ addons: [{ name: "VPC-CNI", attachPolicyARNs: [SQS_FULL] }] }),
    ["role/addon/vpc-cni"],
  ],
  [
    "a move to a shared document",
    stream(edited({ accessEntries: [] }), sharedIdentity("base", { accessEntries: [entry("a", "b")] })),
    [ENTRY],
  ],
  ["the owner", edited({ metadata: { annotations: { "idrecon/owner": "other" } } }), "whole"],
  ["a section that is newly there and empty", edited({ mappings: [] }), "whole"],
])("selects what follows from %s", (_what, text, expected) => {
  const difference = differenceOf(configOf(clusterConfig(BEFORE)), configOf(text));
  expect(typeof difference === "string" ? difference : ADDRESSES.filter(difference.covers)).toEqual(expected);
});
