import { randomUUID } from "node:crypto";
import {
  type Capability,
  ContinueUpdateRollbackCommand,
  CreateStackCommand,
  DeleteStackCommand,
  RollbackStackCommand,
  UpdateStackCommand,
  UpdateTerminationProtectionCommand,
} from "@aws-sdk/client-cloudformation";
import { toTagList } from "../../aws/tags.ts";
import { documentText } from "../../iam/document-text.ts";
import { nameInArn } from "../../model/arn.ts";
import { Failure } from "../../model/failure.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { isJsonObject, type JsonObject } from "../../model/json.ts";
import { CallError } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import type { StackOperation } from "./await-operation.ts";
import { awaitRole } from "./await-role.ts";
import {
  holdingStackFact,
  type LiveStack,
  type StackWrite,
  stackFact,
  stackRolesFact,
  templateFact,
  templateKey,
} from "./live.ts";
import { describeStack, toStack } from "./observe.ts";
import { rootCause } from "./root-cause.ts";
import { createStackWatcher } from "./watch.ts";

interface AwaitedOperation extends StackOperation {
  stack: string;
  id: string;
  /** The statuses that mean success. If undefined, any status is accepted and the goal is decided again. */
  succeedsIn?: string[];
}

const GONE = "DELETE_COMPLETE";
const UPDATED = ["CREATE_COMPLETE", "UPDATE_COMPLETE"];
const ROLLED_BACK = ["UPDATE_ROLLBACK_COMPLETE", "UPDATE_COMPLETE"];

/** CloudFormation's own calls share the account's IAM rate, which no client can see. */
const THROTTLED = /Rate exceeded|\bThrottling(Exception)?\b/;
const THROTTLED_RETRIES = 4;
const FIRST_RETRY_PAUSE_MS = 1000;

export function stackHandlers(cloud: Cloud): Handlers<StackWrite> {
  const { observer, cfnRoleArn: RoleARN } = cloud;
  const { cloudFormation } = cloud.aws;
  const watch = createStackWatcher(cloud);
  const throttles = new Map<string, number>();
  const lastSeen = (name: string): Promise<LiveStack | undefined> => observer.read(stackFact, name);

  /** A conflict has the goal decided again, which takes the failed stack's usual next step. */
  async function retryAfterThrottle(
    name: string,
    failure: string,
    say: (text: string) => void,
  ): Promise<void> {
    const retries = throttles.get(name) ?? 0;
    if (retries >= THROTTLED_RETRIES) return;
    throttles.set(name, retries + 1);
    say("IAM throttled the stack, so it is tried again");
    await cloud.lifetime.sleep(FIRST_RETRY_PAUSE_MS * 2 ** retries * (1 + Math.random()));
    throw new CallError("conflict", "cloudformation", failure);
  }

  /** The stack's roles that this run has read. They must be forgotten, or a deleted one would be adopted. */
  async function knownRoles(name: string, id: string): Promise<string[]> {
    const stack = observer.has(stackFact, name) ? await observer.read(stackFact, name) : undefined;
    const left = observer.has(stackRolesFact, id) ? await observer.read(stackRolesFact, id) : [];
    return [nameInArn(stack?.roleArn ?? ""), ...left];
  }

  async function finish(
    { stack: name, id, succeedsIn, ...operation }: AwaitedOperation,
    say: (text: string) => void,
  ): Promise<void> {
    const former = await knownRoles(name, id);
    const stack = await watch(id, operation, say);
    for (const role of [...former, nameInArn(stack?.roleArn ?? "")]) {
      for (const fact of [roleFact, rolePoliciesFact, holdingStackFact]) observer.forget(fact, role);
    }
    observer.forget(stackRolesFact, id);
    if (stack) {
      observer.record(stackFact, name, stack);
      // Two updates can share a timestamp.
      observer.forget(templateFact, templateKey(stack));
    } else {
      observer.forget(stackFact, name);
    }
    if (!succeedsIn || succeedsIn.includes(stack?.status ?? GONE)) return;
    if (!stack)
      throw new CallError(
        "conflict",
        "cloudformation",
        `The stack ${name} was deleted during the run. Run again.`,
      );
    const cause = await rootCause(cloud, stack, operation.token ?? "");
    const failure = `The stack ${name} ended in ${stack.status}. ${cause}`;
    if (THROTTLED.test(cause)) await retryAfterThrottle(name, failure, say);
    throw new Failure("stack-failed", failure);
  }

  return {
    async CreateStack({ stack, template, tags }, say) {
      const token = randomUUID();
      const command = new CreateStackCommand({
        ...templateInput(template),
        StackName: stack,
        Tags: toTagList(tags),
        EnableTerminationProtection: true,
        ClientRequestToken: token,
        RoleARN,
      });
      const { StackId: id = stack } = await cloudFormation.send(command);
      await finish({ stack, id, token, succeedsIn: UPDATED }, say);
      await awaitRole(cloud, stack, []);
    },

    async UpdateStack({ stack, id, template, tags, dropsTrust = [] }, say) {
      const token = randomUUID();
      const input = { StackName: id, Tags: toTagList(tags), ClientRequestToken: token, RoleARN };
      const Parameters = Object.keys(isJsonObject(template.Parameters) ? template.Parameters : {}).map(
        (ParameterKey) => ({ ParameterKey, UsePreviousValue: true }),
      );
      const before = await lastSeen(stack);
      const { OperationId: operationId } = await cloudFormation.send(
        new UpdateStackCommand({ ...templateInput(template), ...input, Parameters: unlessEmpty(Parameters) }),
      );
      await finish({ stack, id, before, token, operationId, succeedsIn: UPDATED }, say);
      await awaitRole(cloud, stack, dropsTrust);
    },

    async DeleteStack({ stack, id }, say) {
      const token = randomUUID();
      // Only a stack described by itself shows its protection.
      const live = await describeStack(cloud, id);
      const deletes = live && !live.StackStatus?.match(/^DELETE_(IN_PROGRESS|COMPLETE)$/);
      if (deletes) {
        if (live.EnableTerminationProtection) {
          const input = { StackName: id, EnableTerminationProtection: false };
          await cloudFormation.send(new UpdateTerminationProtectionCommand(input));
        }
        await cloudFormation.send(
          new DeleteStackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
        );
      }
      const operation = { before: live && toStack(live), token: deletes ? token : undefined };
      await finish({ stack, id, ...operation, succeedsIn: [GONE] }, say);
    },

    async RollBackStack({ stack, id }, say) {
      const token = randomUUID();
      const before = await lastSeen(stack);
      const { OperationId: operationId } = await cloudFormation.send(
        new RollbackStackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
      );
      await finish({ stack, id, before, token, operationId, succeedsIn: ROLLED_BACK }, say);
    },

    async ContinueRollback({ stack, id }, say) {
      const token = randomUUID();
      const before = await lastSeen(stack);
      await cloudFormation.send(
        new ContinueUpdateRollbackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
      );
      await finish({ stack, id, before, token, succeedsIn: ROLLED_BACK }, say);
    },

    async AwaitStack({ stack, id }, say) {
      await finish({ stack, id, before: await lastSeen(stack) }, say);
      const { status = GONE } = (await observer.read(stackFact, stack)) ?? {};
      if (UPDATED.includes(status)) await awaitRole(cloud, stack, []);
    },
  };
}

function templateInput(template: JsonObject): { TemplateBody: string; Capabilities: Capability[] } {
  const TemplateBody = documentText(template);
  return {
    TemplateBody,
    Capabilities: [TemplateBody.includes('"RoleName":') ? "CAPABILITY_NAMED_IAM" : "CAPABILITY_IAM"],
  };
}
