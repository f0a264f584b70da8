import type { Aws } from "../aws/connect.ts";
import type { KubeClient } from "../kube/client.ts";
import type { Write } from "../model/goal.ts";
import { compareText } from "../model/json.ts";
import { orAbsent } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";
import type { Observer } from "../observer/observer.ts";

/** What a kind's readers and writers use to reach one cluster. */
export interface Cloud {
  clusterName: string;
  region: string;
  aws: Aws;
  kube: KubeClient;
  observer: Observer;
  lifetime: Lifetime;
  cfnRoleArn?: string;
  /** Makes an account-wide listing once for all the clusters that are reached the same way. */
  shared<Listing>(name: string, make: () => Listing): Listing;
}

/**
 * A function for each `op`. A handler has the observer forget what it changed, so that the next decision
 * reads it back, and uses `say` to tell the user what it is waiting for.
 */
export type Handlers<Writes extends Write> = {
  [Name in Writes["op"]]: (
    write: Extract<Writes, { op: Name }>,
    say: (message: string) => void,
  ) => Promise<void>;
};

/** The largest page that EKS gives. */
export const EKS_PAGE = 100;

/** Describes each item of a listing, sorted by name. One that was deleted since the listing is left out. */
export async function describeEach<Summary, Described extends { name: string }>(
  summaries: Summary[],
  describe: (summary: Summary) => Promise<Described>,
): Promise<Described[]> {
  const described: (Described | undefined)[] = await Promise.all(
    summaries.map((item) => orAbsent(describe(item))),
  );
  return described
    .filter((item) => item !== undefined)
    .sort((left, right) => compareText(left.name, right.name));
}
