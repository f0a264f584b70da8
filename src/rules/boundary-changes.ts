import { grantChange } from "../access/diff/access-diff.ts";
import { liveWorld } from "../access/world.ts";
import type { Address } from "../model/address.ts";
import type { AwsGrant } from "../model/aws-grant.ts";
import type { Grant, GrantChange, SubjectGrants } from "../model/grant.ts";
import { stableJson } from "../model/json.ts";
import type { Snapshot } from "../model/snapshot.ts";

/** With `formerBoundary` the grant is not new, so only a rule that passed under the former boundary may refuse it. */
export interface JudgedGain extends GrantChange {
  formerBoundary?: string;
}

const inAws = (grants: Grant[]): AwsGrant[] => grants.filter((grant) => grant.kind === "aws");

/** A boundary that withholds nothing today can go with no gain, and a rule may still require it. */
export function boundaryChanges(
  subjects: SubjectGrants[],
  changed: Set<Address>,
  snapshot: Snapshot,
): JudgedGain[] {
  return subjects.flatMap(({ subject, before, after }) => {
    const boundaries = new Map(inAws(before).map(({ role, boundary }) => [stableJson(role), boundary]));
    return inAws(after).flatMap((grant) => {
      const name = boundaries.get(stableJson(grant.role));
      if (name === undefined || name === grant.boundary) return [];
      const causes = grant.causes.filter((cause) => changed.has(cause));
      const lifted: AwsGrant = { ...grant, lifted: [{ type: "boundary", name }] };
      return { ...grantChange(subject, "gains", lifted, causes, liveWorld(snapshot)), formerBoundary: name };
    });
  });
}
