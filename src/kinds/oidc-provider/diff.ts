import { OIDC_PROVIDER } from "../../model/address.ts";
import { mapFields, scalarField, setField } from "../../model/fields.ts";
import {
  type Decision,
  decided,
  type Goal,
  type ReconcileOptions,
  refused,
  unchanged,
} from "../../model/goal.ts";
import { claimFindings } from "../../model/managers.ts";
import { controllerOf, OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { AUDIENCE, issuerOf } from "../../iam/trust.ts";
import { clusterFact } from "../cluster/live.ts";
import { CLUSTER_TAG } from "../stack/live.ts";
import { oidcProviderFact, type ProviderWrite } from "./live.ts";

export function oidcProviderGoal(options: ReconcileOptions): Goal {
  return {
    address: OIDC_PROVIDER,
    needs: [],
    describedBy: [oidcProviderFact],
    decide: (snapshot) => diffProvider(options, snapshot),
  };
}

function diffProvider(options: ReconcileOptions, snapshot: Snapshot): Decision {
  const { providerArn: arn, name } = snapshot.get(clusterFact);
  if (!arn)
    return refused(
      "create",
      "no-issuer",
      "The cluster has no OIDC issuer, so IRSA cannot work on it. Use pod identity.",
    );
  const live = snapshot.get(oidcProviderFact);
  if (!live) {
    const url = `https://${issuerOf(arn)}`;
    const write: ProviderWrite = {
      op: "CreateProvider",
      url,
      audience: AUDIENCE,
      tags: { [CLUSTER_TAG]: name, ...ownerMark(options) },
    };
    const fields = [...scalarField("url", undefined, url), ...setField("audiences", undefined, [AUDIENCE])];
    return decided("create", "does not exist", { fields, writes: [write] });
  }

  // Every owner on a cluster shares its provider, so another's mark is left alone and guards nothing.
  const tags = options.claim && !(OWNER_MARK in live.tags) ? ownerMark(options) : {};
  const writes: ProviderWrite[] = [];
  if (!live.audiences.includes(AUDIENCE)) writes.push({ op: "AddAudience", arn, audience: AUDIENCE });
  if (OWNER_MARK in tags) writes.push({ op: "TagProvider", arn, tags });
  if (writes.length === 0) return unchanged("exists");
  const fields = [
    ...setField("audiences", live.audiences, [...live.audiences, AUDIENCE]),
    ...mapFields("tags", live.tags, tags),
  ];
  const findings = OWNER_MARK in tags ? claimFindings(OIDC_PROVIDER, live.tags, options) : [];
  return decided("update", "differs from the file", {
    fields,
    writes,
    findings,
    manager: controllerOf(live.tags),
  });
}
