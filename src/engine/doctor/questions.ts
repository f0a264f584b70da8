import { randomUUID } from "node:crypto";
import { CreateStackCommand } from "@aws-sdk/client-cloudformation";
import {
  CreatePodIdentityAssociationCommand,
  DeletePodIdentityAssociationCommand,
  DescribePodIdentityAssociationCommand,
  ListPodIdentityAssociationsCommand,
  type PodIdentityAssociation,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { toTagList } from "../../aws/tags.ts";
import { CANARY, CANARY_NAMESPACE, denial, PROBE } from "../../doctor/canary-config.ts";
import type { ProbeResults, QuestionId } from "../../doctor/canary-report.ts";
import type { Cloud } from "../../kinds/cloud.ts";
import type { StackWrite } from "../../kinds/stack/live.ts";
import { asFailure } from "../../model/failure.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { isCallError, orAbsent } from "../../net/call-error.ts";
import { poll } from "../../net/caller.ts";

/*
 * Probes of how AWS behaves. The engine avoids these calls, so they are made directly. They write only under the
 * name PROBE and with the canary's mark, which is how the engine removes what they leave.
 */

/** Undefined if the service refuses the request as such. Any other failure answers nothing. */
async function unlessRefused<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isCallError(error, "invalid", "conflict")) return undefined;
    throw error;
  }
}

/** Runs `ask`. If it fails, the questions that it has not answered get the cause. */
async function answering(
  ids: QuestionId[],
  ask: (answers: ProbeResults) => Promise<void>,
): Promise<ProbeResults> {
  const answers: ProbeResults = {};
  await ask(answers).catch((error: unknown) => {
    for (const id of ids) answers[id] ??= asFailure(error).message;
  });
  return answers;
}

export function askAboutStacks(
  { aws, cfnRoleArn }: Cloud,
  write: Extract<StackWrite, { op: "CreateStack" }>,
): Promise<ProbeResults> {
  const input = {
    StackName: write.stack,
    TemplateBody: JSON.stringify(write.template),
    Capabilities: ["CAPABILITY_IAM" as const],
    Tags: toTagList(write.tags),
    RoleARN: cfnRoleArn,
    ClientRequestToken: randomUUID(),
  };
  return answering(["stack-replay-succeeds"], async (answers) => {
    await aws.cloudFormation.send(new CreateStackCommand(input));
    const replay = await unlessRefused(aws.cloudFormation.send(new CreateStackCommand(input)));
    answers["stack-replay-succeeds"] = replay !== undefined;
  });
}

const ABOUT_ASSOCIATIONS: QuestionId[] = [
  "list-lags",
  "describe-lags",
  "replay-ignores-parameters",
  "no-op-update-fails",
  "omitted-policy-kept",
  "omitted-session-tags-kept",
  "empty-policy-clears",
  "replay-returns-deleted",
];

type Update = Pick<PodIdentityAssociation, "roleArn" | "policy" | "disableSessionTags">;

/** `roleArn` and `otherRoleArn` are the canary's own, and EKS has accepted both. */
export function askAboutAssociations(
  cloud: Cloud,
  roleArn: string,
  otherRoleArn: string,
): Promise<ProbeResults> {
  const { clusterName, lifetime } = cloud;
  const { eks } = cloud.aws;
  const key = { clusterName, namespace: CANARY_NAMESPACE, serviceAccount: PROBE };
  const limited = { disableSessionTags: true, policy: JSON.stringify(denial("*")) };
  const first = {
    ...key,
    ...limited,
    roleArn,
    tags: { [OWNER_MARK]: CANARY },
    clientRequestToken: randomUUID(),
  };
  const create = async (input: typeof first): Promise<string | undefined> =>
    (await eks.send(new CreatePodIdentityAssociationCommand(input))).association?.associationId;
  const isListed = async (associationId: string | undefined): Promise<boolean> => {
    const { associations = [] } = await eks.send(new ListPodIdentityAssociationsCommand(key));
    return associations.some((item) => item.associationId === associationId);
  };
  const appears = (associationId: string | undefined): Promise<true> =>
    poll(lifetime, async () => (await isListed(associationId)) || undefined);
  // While a read still shows the association, the engine keeps its role.
  const remove = async (associationId: string | undefined): Promise<void> => {
    const named = { clusterName, associationId };
    await orAbsent(eks.send(new DeletePodIdentityAssociationCommand(named)));
    await poll(lifetime, async () => ((await isListed(associationId)) ? undefined : true));
  };

  return answering(ABOUT_ASSOCIATIONS, async (answers) => {
    const associationId = await create(first);
    const named = { clusterName, associationId };
    const describe = (): Promise<unknown> =>
      orAbsent(eks.send(new DescribePodIdentityAssociationCommand(named)));
    // An update's answer shows the association as stored, which a read may not yet.
    const update = async (fields: Update): Promise<PodIdentityAssociation | undefined> => {
      const command = new UpdatePodIdentityAssociationCommand({
        ...named,
        ...fields,
        clientRequestToken: randomUUID(),
      });
      return (await unlessRefused(eks.send(command)))?.association;
    };
    try {
      const [listed, described] = await Promise.all([isListed(associationId), describe()]);
      answers["list-lags"] = !listed;
      answers["describe-lags"] = !described;
      if (!listed) await appears(associationId);
      if (!described) await poll(lifetime, describe);

      const reused = await unlessRefused(create({ ...first, roleArn: otherRoleArn }));
      answers["replay-ignores-parameters"] = reused === associationId;
      answers["no-op-update-fails"] = !(await update({ roleArn, ...limited }));

      const omitted = await update({ roleArn: otherRoleArn });
      answers["omitted-policy-kept"] = omitted && Boolean(omitted.policy);
      answers["omitted-session-tags-kept"] = omitted && omitted.disableSessionTags === true;

      if (await update({ roleArn, ...limited })) {
        const emptied = await update({ roleArn, disableSessionTags: true, policy: "" });
        answers["empty-policy-clears"] = emptied !== undefined && !emptied.policy;
      }
    } finally {
      await remove(associationId);
    }

    const replayed = await unlessRefused(create(first));
    answers["replay-returns-deleted"] = replayed === associationId;
    if (!replayed || replayed === associationId) return;
    await appears(replayed);
    await remove(replayed);
  });
}
