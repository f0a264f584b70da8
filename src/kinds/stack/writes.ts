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
import { nameInArn } from "../../model/arn.ts";
import { Failure } from "../../model/failure.ts";
import type { JsonObject } from "../../model/json.ts";
import { CallError } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import { awaitRole } from "./await-role.ts";
import {
  holdingStackFact,
  type StackWrite,
  stackFact,
  stackRolesFact,
  templateFact,
  templateKey,
} from "./live.ts";
import { describeStack } from "./observe.ts";
import { rootCause } from "./root-cause.ts";
import { createStackWatcher } from "./watch.ts";

interface Operation {
  stack: string;
  id: string;
  /** The statuses that mean success. If undefined, any status is accepted and the goal is decided again. */
  succeedsIn?: string[];
  token?: string;
}

const GONE = "DELETE_COMPLETE";
const UPDATED = ["CREATE_COMPLETE", "UPDATE_COMPLETE"];
const ROLLED_BACK = ["UPDATE_ROLLBACK_COMPLETE", "UPDATE_COMPLETE"];

export function stackHandlers(cloud: Cloud): Handlers<StackWrite> {
  const { observer, cfnRoleArn: RoleARN } = cloud;
  const { cloudFormation } = cloud.aws;
  const watch = createStackWatcher(cloud);

  /** The stack's roles that this run has seen. One that was remembered after its deletion would be adopted. */
  async function knownRoles(name: string, id: string): Promise<string[]> {
    const stack = observer.has(stackFact, name) ? await observer.read(stackFact, name) : undefined;
    const left = observer.has(stackRolesFact, id) ? await observer.read(stackRolesFact, id) : [];
    return [nameInArn(stack?.roleArn ?? ""), ...left];
  }

  async function finish(
    { stack: name, id, succeedsIn, token = "" }: Operation,
    say: (text: string) => void,
  ): Promise<void> {
    const former = await knownRoles(name, id);
    const stack = await watch(id, say);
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
    if (!stack) throw new CallError("conflict", "cloudformation", `The stack ${name} was deleted meanwhile.`);
    const cause = await rootCause(cloud, stack, token);
    throw new Failure("stack-failed", `The stack ${name} ended in ${stack.status}. ${cause}`);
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
      await cloudFormation.send(new UpdateStackCommand({ ...templateInput(template), ...input }));
      await finish({ stack, id, token, succeedsIn: UPDATED }, say);
      await awaitRole(cloud, stack, dropsTrust);
    },

    async DeleteStack({ stack, id }, say) {
      const token = randomUUID();
      // Only a stack described by itself shows its protection.
      const live = await describeStack(cloud, id);
      if (live && !live.StackStatus?.match(/^DELETE_(IN_PROGRESS|COMPLETE)$/)) {
        if (live.EnableTerminationProtection) {
          const input = { StackName: id, EnableTerminationProtection: false };
          await cloudFormation.send(new UpdateTerminationProtectionCommand(input));
        }
        await cloudFormation.send(
          new DeleteStackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
        );
      }
      await finish({ stack, id, token, succeedsIn: [GONE] }, say);
    },

    async RollBackStack({ stack, id }, say) {
      const token = randomUUID();
      await cloudFormation.send(
        new RollbackStackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
      );
      await finish({ stack, id, token, succeedsIn: ROLLED_BACK }, say);
    },

    async ContinueRollback({ stack, id }, say) {
      const token = randomUUID();
      await cloudFormation.send(
        new ContinueUpdateRollbackCommand({ StackName: id, ClientRequestToken: token, RoleARN }),
      );
      await finish({ stack, id, token, succeedsIn: ROLLED_BACK }, say);
    },

    async AwaitStack({ stack, id }, say) {
      await finish({ stack, id }, say);
      const { status = GONE } = (await observer.read(stackFact, stack)) ?? {};
      if (UPDATED.includes(status)) await awaitRole(cloud, stack, []);
    },
  };
}

function templateInput(template: JsonObject): { TemplateBody: string; Capabilities: Capability[] } {
  const TemplateBody = JSON.stringify(template);
  return {
    TemplateBody,
    Capabilities: [TemplateBody.includes('"RoleName":') ? "CAPABILITY_NAMED_IAM" : "CAPABILITY_IAM"],
  };
}
