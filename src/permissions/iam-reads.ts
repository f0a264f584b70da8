import type { ClusterArns } from "./arns.ts";
import { type Footprint, touchesAccess, touchesWorkloads } from "./footprint.ts";
import { allow, type Statement, when } from "./statement.ts";

/**
 * Reads are scoped by kind and not by name. A run follows live references to roles that the file does not
 * name, and a pull request's plan must be able to read what the pull request adds.
 */
export function readStatements(footprint: Footprint, arns: ClusterArns): Statement[] {
  const workloads = touchesWorkloads(footprint);
  const access = touchesAccess(footprint);
  return [
    ...clusterReads(workloads, access, arns),
    ...allow(
      "ReadAccount",
      [
        // Every run looks for stacks that carry its mark and have left the file.
        "cloudformation:DescribeStacks",
        "cloudformation:ListStacks",
        ...when(footprint.roles, "cloudformation:DescribeStackResources"),
        ...when(workloads || access, "iam:GetAccountAuthorizationDetails", "iam:ListRoles"),
        ...when(access, "iam:ListUsers", "eks:ListAccessPolicies"),
        ...when(footprint.addons, "eks:DescribeAddonConfiguration", "eks:DescribeAddonVersions"),
      ],
      ["*"],
    ),
    ...allow(
      "ReadStacks",
      when(footprint.roles, "cloudformation:GetTemplate", "cloudformation:ListChangeSets"),
      arns.roleStacks,
    ),
    ...allow(
      "ReadRoles",
      [
        ...when(workloads || access, "iam:GetRole"),
        ...when(
          footprint.roles,
          "iam:GetRolePolicy",
          "iam:ListAttachedRolePolicies",
          "iam:ListInstanceProfilesForRole",
          "iam:ListRolePolicies",
        ),
      ],
      [arns.iam("role/*")],
    ),
    ...allow("ReadUsers", when(access, "iam:GetUser"), [arns.iam("user/*")]),
    ...allow("ReadPolicies", when(footprint.roles, "iam:GetPolicy"), arns.policies),
    ...allow("ReadOidcProvider", when(workloads || footprint.provider, "iam:GetOpenIDConnectProvider"), [
      arns.oidcProviders,
    ]),
  ];
}

function clusterReads(workloads: boolean, access: boolean, arns: ClusterArns): Statement[] {
  return allow(
    "ReadCluster",
    [
      "eks:DescribeCluster",
      "eks:ListPodIdentityAssociations",
      "eks:DescribePodIdentityAssociation",
      "eks:ListAccessEntries",
      "eks:DescribeAccessEntry",
      ...when(workloads, "eks:ListAddons", "eks:DescribeAddon"),
      ...when(workloads || access, "eks:ListFargateProfiles", "eks:DescribeFargateProfile"),
      ...when(access, "eks:ListAssociatedAccessPolicies", "eks:ListNodegroups", "eks:DescribeNodegroup"),
    ],
    [
      arns.cluster,
      arns.inCluster("podidentityassociation"),
      arns.inCluster("access-entry"),
      ...when(workloads, arns.inCluster("addon")),
      ...when(workloads || access, arns.inCluster("fargateprofile")),
      ...when(access, arns.inCluster("nodegroup")),
    ],
  );
}
