/* The workloads that are admins in AWS, or can make themselves so. */
import { policyText, statementText } from "../../iam/wording.ts";
import { type Address, addressOf } from "../../model/address.ts";
import type { AwsGrant } from "../../model/aws-grant.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import type { Allowed } from "../ask/answer.ts";
import { admissions, bindingSteps } from "../ask/aws.ts";
import type { Binding } from "../workload/binding.ts";
import { awsRisks, grantsOfBinding, grantsOfRole } from "../workload/grants.ts";
import type { Workload } from "../workload/live-bindings.ts";
import type { World } from "../world.ts";
import { pathText, risk } from "./finding.ts";

const PRIVILEGE_RISKS = [
  {
    risk: "aws-admin",
    code: "aws-admin",
    words: "can do anything in AWS",
    fix: "Replace that policy with one for the actions that the pods use.",
    doubt: undefined,
  },
  {
    risk: "escalation",
    code: "aws-escalation",
    words: "can escalate, by writing policies, trust, entries or associations, or by passing any role",
    fix: "Remove those actions, limit them to named roles, or set a permissions boundary that leaves them out.",
    doubt: "only if that statement can be made to give an access entry",
  },
] as const;

/** ServiceAccounts, or patterns of them, and their steps to one role. */
interface RoleUse {
  keys: string[];
  address: Address;
  via: string[];
}

export interface Privileged extends RoleUse {
  privilege: (typeof PRIVILEGE_RISKS)[number];
}

/** An admin is not also reported for escalation. */
function privilegeOf(use: RoleUse, grants: AwsGrant[], world: World): Privileged[] {
  const judged = grants.map((grant) => ({ grant, risks: awsRisks(grant, world) }));
  const held = PRIVILEGE_RISKS.flatMap((privilege) => {
    const { policy: name, statement } =
      judged.find(({ risks }) => risks.includes(privilege.risk))?.grant ?? {};
    if (!statement) return [];
    const policy = policyText({ type: "identity", name, statements: [] });
    return { ...use, privilege, via: [...use.via, policy, statementText(statement)] };
  });
  return held.slice(0, 1);
}

function ofBinding(binding: Binding, world: World): Privileged[] {
  const use = { keys: [binding.key], address: binding.address, via: bindingSteps(binding) };
  return privilegeOf(use, grantsOfBinding(binding, world), world);
}

/** A role counts for each ServiceAccount that its trust admits, whether or not that one is given it. */
export function privilegedWorkloads(workloads: Workload[], world: World): Privileged[] {
  const bound = (): Privileged[][] =>
    mapTogether(workloads, ({ binding }) => (binding ? attemptOr(() => ofBinding(binding, world), []) : []));
  const admitted = (): Privileged[][] =>
    mapTogether(admissions(workloads, world), ({ role, keys, via }) =>
      privilegeOf(
        { keys, address: addressOf("trust", role.arn ?? ""), via },
        grantsOfRole(role, world),
        world,
      ),
    );
  return mapTogether([bound, admitted], (find) => find()).flat(2);
}

export function privilegeFinding({
  keys,
  address,
  via,
  privilege: { code, words, fix },
}: Privileged): Finding {
  return risk(code, address, `${someOf(keys)} ${words}: ${pathText(via)}.`, fix);
}

/** An admin of the cluster's account can give any principal an access entry. */
export function asWaysToAdmin({ keys, via, privilege: { doubt } }: Privileged): Allowed[] {
  return keys.map((subject) => ({ subject, kind: "service-account", paths: [{ via, doubt }] }));
}
