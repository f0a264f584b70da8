import { isLocalPrincipal, roleFact } from "../../kinds/iam/live.ts";
import { podsWithKeysFact } from "../../kinds/workload/live.ts";
import { isServiceLinkedRole, nameInArn, parsePrincipal, principalKey } from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, bothTogether, mapTogether } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { type Holder, holdersOf } from "../ask/holders.ts";
import type { Binding } from "../workload/binding.ts";
import { liveWorkloads, rolesOf, rolesTrustingCluster } from "../workload/live-bindings.ts";
import type { World } from "../world.ts";
import { adminFindings, anonymousFindings, iamUserFindings, unknownPolicyFindings } from "./cluster.ts";
import { asWaysToAdmin, privilegeFinding, privilegedWorkloads } from "./privileges.ts";
import { trustFindings, unusedFindings } from "./roles.ts";
import { cniFindings, defaultAccountFindings, sharedRoleFindings, staticKeyFindings } from "./workloads.ts";

type SecurityCheck = () => Finding[];

/** Each role that the cluster gives to a workload, lets in, or could be used from. */
function roleChecks(
  bindings: Binding[],
  holders: Holder[],
  now: number,
  { snapshot }: World,
): SecurityCheck[] {
  const uses = [
    ...bindings.flatMap((binding) =>
      rolesOf(binding).map((arn) => ({ arn, use: `is given to ${binding.key}` })),
    ),
    ...holders
      .filter(({ kind }) => kind === "principal")
      .map(({ subject, steps: [step = "an entry or a row"] }) => ({
        arn: subject,
        use: `gets into the cluster by ${step}`,
      })),
    ...attemptOr(() => rolesTrustingCluster(snapshot), []).map(({ arn }) => ({
      arn,
      use: "trusts this cluster",
    })),
  ].filter(
    ({ arn }) =>
      parsePrincipal(arn)?.type === "role" && isLocalPrincipal(arn, snapshot) && !isServiceLinkedRole(arn),
  );

  return [...groupBy(uses, ({ arn }) => principalKey(arn)).values()].map((alike) => () => {
    const role = snapshot.get(roleFact, nameInArn(alike[0].arn));
    if (!role) return [];
    const use = someOf(
      alike.map((item) => item.use),
      3,
    );
    return [
      ...trustFindings(role, use, snapshot),
      ...attemptOr(() => unusedFindings(role, use, now, snapshot), []),
    ];
  });
}

/** What is too wide in a cluster's identity. A failed read never throws here: watch the snapshot to learn of it. */
export function securityFindings(world: World, now: number): Finding[] {
  const { snapshot } = world;
  snapshot.expect(podsWithKeysFact);
  const [workloads, holders] = bothTogether(
    () => liveWorkloads(world),
    () => holdersOf(() => true, world),
  );
  const bindings = workloads.flatMap(({ binding }) => binding ?? []);
  const checks: SecurityCheck[] = [
    () => bindings.flatMap(defaultAccountFindings),
    ...roleChecks(bindings, holders, now, world),
    () => sharedRoleFindings(bindings, world),
    () => cniFindings((key) => workloads.some((workload) => workload.key === key), snapshot),
    () => staticKeyFindings(snapshot),
    () => anonymousFindings(holders),
    () => iamUserFindings(holders, world),
    () => unknownPolicyFindings(holders, world),
    () => {
      const privileged = privilegedWorkloads(workloads, world);
      return [
        ...privileged.map(privilegeFinding),
        ...adminFindings(holders, privileged.flatMap(asWaysToAdmin), world),
      ];
    },
  ];
  return mapTogether(checks, (rule) => attemptOr(rule, [])).flat();
}
