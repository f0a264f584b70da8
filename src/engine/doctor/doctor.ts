import { awsRequests, awsRightsChecks } from "../../doctor/aws-rights.ts";
import { typicalConfig } from "../../doctor/canary-config.ts";
import { type Diagnosis, type DoctorReport, findingsOf, notChecked } from "../../doctor/checks.ts";
import { kubeRights, kubeRightsChecks, writesToKubernetes } from "../../doctor/kubernetes-rights.ts";
import { broken, type Check, type Link, note, ok } from "../../inspect/link.ts";
import type { PermissionOptions } from "../../kinds/common/rights.ts";
import type { IamPolicy } from "../../kinds/common/statement.ts";
import { parsePrincipal } from "../../model/arn.ts";
import { type ClusterConfig, hasFile } from "../../model/config.ts";
import { asFailure } from "../../model/failure.ts";
import { statedOwner } from "../../model/ownership.ts";
import { namesPrincipal } from "../../model/permission-set.ts";
import { isCallError } from "../../net/call-error.ts";
import { permissionsOf } from "../../permissions/permissions.ts";
import type { Permissions } from "../../permissions/types.ts";
import { type Fleet, onEachCluster } from "../fleet.ts";
import type { ConnectionOptions } from "../open-cloud.ts";
import { reviewAccess } from "./access-review.ts";
import { checkConnectivity, checkKubernetesSignIn, type Connectivity, needs } from "./connectivity.ts";
import { policySourceOf, simulate } from "./simulate.ts";

/** The flags of the apply that is asked about. */
export type DoctorOptions = Partial<Pick<PermissionOptions, "prune" | "owner" | "roles">>;

/** The apply that is asked about. */
interface PlannedApply {
  config: ClusterConfig;
  prune: boolean;
  permissions: Permissions;
}

const PRINT_RIGHTS = "idrecon permissions -f FILE --for apply";

/** Whether an apply would work on each cluster. It writes nothing. */
export async function doctorFleet(fleet: Fleet, options: DoctorOptions): Promise<DoctorReport> {
  const { results, errors } = await onEachCluster(fleet, (config) =>
    diagnose(config, fleet.connection, options),
  );
  return { formatVersion: 1, errors, clusters: results };
}

async function diagnose(
  stated: ClusterConfig,
  connection: ConnectionOptions,
  options: DoctorOptions,
): Promise<Diagnosis> {
  const { prune = false, roles = "stack" } = options;
  const { cfnRoleArn } = connection;
  const owner = statedOwner(options.owner, stated) ?? "default";
  const connectivity = await checkConnectivity(stated, connection);
  const config = {
    ...(hasFile(stated) ? stated : typicalConfig(stated)),
    expectAccount: connectivity.account,
  };
  const permissions = permissionsOf(config, "apply", { prune, owner, roles, cfnRoleArn });
  const { iam, cloudFormationRole } = permissions;
  const [kubernetes, ofCaller, ofStacks] = await Promise.all([
    checkKubernetes(connectivity, { config, prune, permissions }),
    checkAwsRights(connectivity, config, connectivity.caller?.callerArn ?? "", iam),
    cfnRoleArn && cloudFormationRole
      ? checkAwsRights(connectivity, config, cfnRoleArn, cloudFormationRole)
      : [],
  ]);
  const assumed = note(
    "no-file",
    "With no file, rights are checked for a ServiceAccount, an association and an access entry. Give -f FILE to check your own.",
  );
  const links = [
    ...connectivity.links,
    ...kubernetes,
    ...named("AWS rights", ofCaller),
    ...named("CloudFormation's rights", ofStacks),
    ...named("file", hasFile(stated) ? [] : [assumed]),
  ];
  return {
    name: stated.name,
    region: stated.region,
    account: connectivity.account,
    links,
    findings: findingsOf(links),
  };
}

function named(name: string, checks: Check[]): Link[] {
  return checks.map((check) => ({ name, ...check }));
}

async function checkAwsRights(
  { caller, cluster }: Connectivity,
  { region }: ClusterConfig,
  arn: string,
  policy: IamPolicy,
): Promise<Check[]> {
  if (!caller) return [needs("a caller in the right account")];
  if (!parsePrincipal(arn))
    return [notChecked(`IAM's simulator takes only roles and users, and ${arn} is neither.`)];
  const requests = awsRequests(policy, cluster?.providerArn);
  try {
    const source = await policySourceOf(caller.aws, arn);
    return awsRightsChecks(
      source,
      requests,
      await simulate(caller.aws, source, region, requests),
      PRINT_RIGHTS,
    );
  } catch (error) {
    if (arn !== caller.callerArn && isCallError(error, "not-found"))
      return [broken("missing-principal", `There is no ${arn} in IAM.`, "Correct --cfn-role-arn.")];
    const fix =
      "Allow iam:SimulatePrincipalPolicy (`idrecon permissions -f FILE --for doctor`), or find out with --canary.";
    return [notChecked(asFailure(error).message, fix)];
  }
}

async function checkKubernetes(
  connectivity: Connectivity,
  { config, prune, permissions }: PlannedApply,
): Promise<Link[]> {
  const rights = kubeRights(permissions.kubernetes, config, prune);
  const signIn = await checkKubernetesSignIn(connectivity);
  const excuse = whyApplyMayWork(signIn, connectivity, config, writesToKubernetes(rights));
  const linksOf = (checks: Check[]): Link[] => [
    ...named("Kubernetes", [excuse ? { ...signIn, status: "warning", details: [excuse] } : signIn]),
    ...named("Kubernetes rights", checks),
  ];
  if (rights.length === 0) return linksOf([ok("An apply of this file needs none.")]);
  if (!connectivity.cloud || signIn.status !== "ok") return linksOf([needs("Kubernetes")]);
  try {
    return linksOf(
      kubeRightsChecks(rights, await reviewAccess(connectivity.cloud.kube, rights), PRINT_RIGHTS),
    );
  } catch (error) {
    const fix =
      "Let the caller create selfsubjectaccessreviews, as the ClusterRole system:basic-user does by default.";
    return linksOf([notChecked(asFailure(error).message, fix)]);
  }
}

/** Why an apply may work although Kubernetes is closed to it now. */
function whyApplyMayWork(
  way: Check,
  { caller }: Connectivity,
  config: ClusterConfig,
  writes: boolean,
): string | undefined {
  if (way.status !== "broken") return undefined;
  const admitsCaller = config.accessEntries?.some(({ principalArn }) =>
    namesPrincipal(principalArn, caller?.callerArn ?? ""),
  );
  if (way.code === "no-access" && admitsCaller)
    return "The file gives the caller an access entry, which an apply makes first.";
  return writes ? undefined : "An apply of this file writes nothing to Kubernetes.";
}
