import {
  GetAccountAuthorizationDetailsCommand,
  GetAccountSummaryCommand,
  GetPolicyCommand,
  GetRoleCommand,
  GetRolePolicyCommand,
  GetUserCommand,
  ListAttachedRolePoliciesCommand,
  ListInstanceProfilesForRoleCommand,
  ListRolePoliciesCommand,
  ListRolesCommand,
  ListUsersCommand,
  type Role,
  type RoleDetail,
  type User,
} from "@aws-sdk/client-iam";
import type { Aws } from "../../aws/connect.ts";
import { fromTagList } from "../../aws/tags.ts";
import { type JsonObject, sortedSet } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { isCallError, orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { createDirectory, type Directory } from "../../observer/listing.ts";
import { SSO_PATH } from "../../model/permission-set.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { dictionary } from "../../model/json.ts";
import { parsePolicy, statementsOf } from "../../iam/canonical.ts";
import { principalsOf } from "../../iam/statement.ts";
import { trustsPods } from "../../iam/trust.ts";
import type { Cloud } from "../cloud.ts";
import {
  instanceProfilesFact,
  type LivePrincipal,
  type LiveRole,
  policyExistsFact,
  type RolePolicies,
  roleFact,
  roleLastUsedFact,
  rolePoliciesFact,
  ssoRolesFact,
  trustQuotaFact,
  userFact,
  workloadRolesFact,
} from "./live.ts";

type Iam = Aws["iam"];
type RoleDirectory = Directory<{ role: LiveRole; policies: RolePolicies; lastUsedAt?: number }>;

const MaxItems = 1000;
const NO_POLICIES: RolePolicies = { managed: [], inline: {} };

/** A page of role details runs to megabytes; a page of users is light. */
const ROLE_PAGE_COST = 10;
const USER_PAGE_COST = 4;

export function iamReaders(cloud: Cloud): Reader[] {
  const { iam } = cloud.aws;
  const roles = cloud.shared("roles", () => roleDirectory(iam));
  const users = cloud.shared("users", () => userDirectory(iam));
  return [
    reader(roleFact, async ({ key, again }) => {
      const found = await roles.find({ key: key.toLowerCase(), again }, 1);
      if (found) return found.item?.role;
      const reply = await orAbsent(iam.send(new GetRoleCommand({ RoleName: key })));
      return reply?.Role && toRole(reply.Role);
    }),
    reader(rolePoliciesFact, async ({ key, again }) => {
      const found = await roles.find({ key: key.toLowerCase(), again }, 2);
      return (found ? found.item?.policies : await orAbsent(readPolicies(iam, key))) ?? NO_POLICIES;
    }),
    reader(roleLastUsedFact, async ({ key, again }) => {
      const found = await roles.find({ key: key.toLowerCase(), again }, 1);
      if (found) return found.item?.lastUsedAt;
      return lastUseOf((await orAbsent(iam.send(new GetRoleCommand({ RoleName: key }))))?.Role);
    }),
    reader(userFact, async ({ key, again }) => {
      const found = await users.find({ key: key.toLowerCase(), again }, 1);
      if (found) return found.item;
      const reply = await orAbsent(iam.send(new GetUserCommand({ UserName: key })));
      return reply?.User && toUser(reply.User);
    }),
    reader(policyExistsFact, async ({ key }) => {
      return (await orAbsent(iam.send(new GetPolicyCommand({ PolicyArn: key })))) !== undefined;
    }),
    reader(instanceProfilesFact, async ({ key }) => (await orAbsent(readInstanceProfiles(iam, key))) ?? []),
    reader(trustQuotaFact, async () => {
      // IAM sends this key, though the SDK's type lacks it.
      const summary: Record<string, number> =
        (await iam.send(new GetAccountSummaryCommand())).SummaryMap ?? {};
      return summary.AssumeRolePolicySizeQuota;
    }),
    reader(workloadRolesFact, () => readWorkloadRoles(cloud, roles)),
    reader(ssoRolesFact, async () => (await listRoles(iam, SSO_PATH)).map((role) => role.arn)),
  ];
}

function roleDirectory(iam: Iam): RoleDirectory {
  return createDirectory(async (Marker) => {
    const page = await iam.send(
      new GetAccountAuthorizationDetailsCommand({ Filter: ["Role"], Marker, MaxItems }),
    );
    const details = (page.RoleDetailList ?? []).map((detail) => {
      const inline = (detail.RolePolicyList ?? []).map(
        (item) => [item.PolicyName ?? "", decode(item.PolicyDocument)] as const,
      );
      const managed = sortedSet((detail.AttachedManagedPolicies ?? []).map((item) => item.PolicyArn ?? ""));
      const role = toRole(detail);
      const policies = { managed, inline: dictionary(inline) };
      return [role.name.toLowerCase(), { role, policies, lastUsedAt: lastUseOf(detail) }] as const;
    });
    return [new Map(details), nextMarker(page)];
  }, ROLE_PAGE_COST);
}

function userDirectory(iam: Iam): Directory<LivePrincipal> {
  return createDirectory(async (Marker) => {
    const page = await iam.send(new ListUsersCommand({ Marker, MaxItems }));
    const users = (page.Users ?? []).map(toUser);
    return [new Map(users.map((user) => [user.name.toLowerCase(), user])), nextMarker(page)];
  }, USER_PAGE_COST);
}

async function readPolicies(iam: Iam, RoleName: string): Promise<RolePolicies> {
  const [attached, inlineNames] = await Promise.all([
    allPages(async (Marker) => {
      const page = await iam.send(new ListAttachedRolePoliciesCommand({ RoleName, Marker, MaxItems }));
      return [page.AttachedPolicies, nextMarker(page)];
    }),
    allPages(async (Marker) => {
      const page = await iam.send(new ListRolePoliciesCommand({ RoleName, Marker, MaxItems }));
      return [page.PolicyNames, nextMarker(page)];
    }),
  ]);
  const inline = await Promise.all(
    inlineNames.map(async (PolicyName) => {
      const reply = await orAbsent(iam.send(new GetRolePolicyCommand({ RoleName, PolicyName })));
      return reply ? [[PolicyName, decode(reply.PolicyDocument)] as const] : [];
    }),
  );
  const managed = sortedSet(attached.map((item) => item.PolicyArn ?? ""));
  return { managed, inline: dictionary(inline.flat()) };
}

function readInstanceProfiles(iam: Iam, RoleName: string): Promise<string[]> {
  return allPages(async (Marker) => {
    const page = await iam.send(new ListInstanceProfilesForRoleCommand({ RoleName, Marker, MaxItems }));
    return [page.InstanceProfiles?.map((profile) => profile.InstanceProfileName ?? ""), nextMarker(page)];
  });
}

async function readWorkloadRoles({ aws, observer }: Cloud, roles: RoleDirectory): Promise<LiveRole[]> {
  const forWorkloads = (role: LiveRole): boolean =>
    role.trust.some((statement) => trustsPods(statement) || principalsOf(statement, "Federated").length > 0);
  try {
    const all = (await roles.all()).map(({ role }) => role);
    // A role that we made is ours to find whatever has been done to its trust.
    return all.filter((role) => forWorkloads(role) || OWNER_MARK in role.tags);
  } catch (error) {
    if (!isCallError(error, "denied")) throw error;
  }
  // ListRoles leaves out the tags.
  const listed = (await listRoles(aws.iam, "/")).filter(forWorkloads);
  const described = await Promise.all(listed.map((role) => observer.read(roleFact, role.name)));
  return described.filter((role) => role !== undefined);
}

function listRoles(iam: Iam, PathPrefix: string): Promise<LiveRole[]> {
  return allPages(async (Marker) => {
    const page = await iam.send(new ListRolesCommand({ PathPrefix, Marker, MaxItems }));
    return [page.Roles?.map(toRole), nextMarker(page)];
  });
}

function nextMarker(page: { IsTruncated?: boolean; Marker?: string }): string | undefined {
  return page.IsTruncated ? page.Marker : undefined;
}

export function toRole(role: Role | RoleDetail): LiveRole {
  return {
    arn: role.Arn ?? "",
    name: role.RoleName ?? "",
    createdAt: role.CreateDate?.getTime() ?? 0,
    trust: statementsOf(decode(role.AssumeRolePolicyDocument)),
    boundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
    tags: fromTagList(role.Tags),
  };
}

function lastUseOf(role: Role | RoleDetail | undefined): number | undefined {
  return role?.RoleLastUsed?.LastUsedDate?.getTime();
}

function toUser(user: User): LivePrincipal {
  return { arn: user.Arn ?? "", name: user.UserName ?? "", createdAt: user.CreateDate?.getTime() ?? 0 };
}

/** IAM sends documents percent-encoded, and the SDK leaves them so. */
function decode(document: string = ""): JsonObject {
  return parsePolicy(document) ?? parsePolicy(decodeURIComponent(document)) ?? {};
}
