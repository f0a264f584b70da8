import type { Address } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Finding, RunError } from "../model/plan.ts";
import { terraformFile } from "./blocks.ts";
import { codeEdits, editFindings, indexRetained, otherPolicyFinding } from "./code-edits.ts";
import { matchCluster } from "./match.ts";
import { overwriteFindings } from "./overwrites.ts";
import type { Resource } from "./state.ts";

export interface ClusterHandover {
  name: string;
  region: string;
  /** What Terraform is to forget: each resource, with the object that it is or belongs to. */
  resources: { address: Address; resource: string }[];
  findings: Finding[];
}

/** What `handover terraform -o json` prints. */
export interface Handover {
  formatVersion: 1;
  errors: RunError[];
  clusters: ClusterHandover[];
  /** What to take out of the Terraform code. */
  edits: string[];
  /** The file of `moved` and `removed` blocks. Empty after an error, as a part of them could lose the rest. */
  blocks: string;
}

export function failedHandover(errors: RunError[]): Handover {
  return { formatVersion: 1, errors, clusters: [], edits: [], blocks: "" };
}

function nothingHeld({ name, region }: ClusterConfig): Finding {
  return {
    code: "nothing-selected",
    severity: "warning",
    message: `The state has no entry, policy association or pod identity association that the file declares for ${name} in ${region}.`,
    fix: "If the hand-over is not done already, check the workspace and the file.",
  };
}

export function handOver(configs: ClusterConfig[], state: Resource[]): Handover {
  const matched = configs.map((config) => ({ config, ...matchCluster(config, state) }));
  const declaredResources = new Set(matched.flatMap(({ declared }) => declared.map((each) => each.resource)));
  const leaving = state.filter((resource) => declaredResources.has(resource));
  const staying = indexRetained(state.filter((resource) => !declaredResources.has(resource)));
  const clusters = matched.map(({ config, declared, otherPolicies }) => ({
    name: config.name,
    region: config.region,
    resources: declared.map(({ address, resource }) => ({ address, resource: resource.address })),
    findings: [
      ...(declared.length === 0 ? [nothingHeld(config)] : []),
      ...otherPolicies.map(otherPolicyFinding),
      ...declared.flatMap((match) => editFindings(match, staying)),
      ...overwriteFindings(config, state),
    ],
  }));
  const edits = codeEdits(leaving, staying);
  return { formatVersion: 1, errors: [], clusters, edits, blocks: terraformFile(leaving, edits) };
}
