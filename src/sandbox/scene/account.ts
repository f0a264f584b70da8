import { recordEvent } from "../cfn/events.ts";
import { enterStatus } from "../cfn/lifecycle.ts";
import { findStack } from "../cfn/lookup.ts";
import { neededCapability, parseTemplate } from "../cfn/template.ts";
import type { AddonOffer, Document, Role, Stack, State, Tags } from "../core/state.ts";
import { lastSegment, tagList } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { extendOffer, type OfferSpec } from "../eks/catalogue.ts";
import * as roles from "../iam/roles.ts";
import { type Credentials, callerOf, issueCredentials } from "../iam/sts.ts";
import { advance, settleStack } from "../jobs.ts";
import { type AwsService, runOperation } from "../operations.ts";
import { allowActions, policyDocument } from "./documents.ts";

export const DEFAULT_REGION = "us-west-2";

export interface RoleSpec {
  path?: string;
  /** Trust statements, such as `podTrust()` and `cluster.irsaTrust(…)`. By default the account is trusted. */
  trust?: Document[];
  policyArns?: string[];
  /** Documents by name. */
  inline?: Record<string, Document>;
  boundary?: string;
  tags?: Tags;
  instanceProfiles?: string[];
}

export interface StackSpec {
  name: string;
  template: Document | string;
  region?: string;
  tags?: Tags;
  capabilities?: string[];
  terminationProtection?: boolean;
  disableRollback?: boolean;
}

export interface StatusSpec {
  region?: string;
  reason?: string;
  /** How long a status that is in progress lasts. By default half of `stackMs`. */
  forMs?: number;
  /** The names of pending change sets. */
  changeSets?: string[];
}

/** Sets up and reads what belongs to the account. Nothing here is logged, delayed or denied. */
export class AccountScene {
  protected readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  /** The live state, with the work that is due done. */
  get state(): State {
    advance(this.world);
    return this.world.state;
  }

  /** The role of the default credentials. */
  get callerArn(): string {
    return callerOf(this.world, "").principalArn;
  }

  /** The ARN of `role/NAME`, `user/NAME` or `policy/NAME` in this account. */
  arn(resource: string): string {
    return this.world.iamArn(resource);
  }

  /** Makes any AWS call as someone else would, such as `call("iam:DetachRolePolicy", { … })`. */
  call(action: `${AwsService}:${string}`, params: Document, region: string = DEFAULT_REGION): Document {
    const { world } = this;
    const [service, operation] = action.split(":") as [AwsService, string];
    const request = { world, region, caller: callerOf(world, ""), needs: () => {} };
    return this.change(() => runOperation(service, operation, params, request));
  }

  /** Finishes all asynchronous work and ends all lag. */
  settle(): void {
    advance(this.world, Number.POSITIVE_INFINITY);
    this.world.eksLag.catchUp();
    this.world.iamLag.catchUp();
    this.world.iamReadLag.catchUp();
    this.world.stackLag.catchUp();
  }

  /** Returns the role's ARN. */
  addRole(name: string, spec: RoleSpec = {}): string {
    const byAccount = { Effect: "Allow", Principal: { AWS: this.arn("root") }, Action: "sts:AssumeRole" };
    const trust = JSON.stringify(policyDocument(...(spec.trust ?? [byAccount])));
    return this.change(() => {
      const role = roles.createRole(this.world, { ...spec, name, trust });
      for (const arn of spec.policyArns ?? []) roles.attachPolicy(this.world, role, arn);
      for (const [policyName, document] of Object.entries(spec.inline ?? {})) {
        roles.putInlinePolicy(role, policyName, JSON.stringify(document));
      }
      role.instanceProfiles = spec.instanceProfiles ?? [];
      return role.arn;
    });
  }

  role(nameOrArn: string): Role | undefined {
    return this.state.roles.get(lastSegment(nameOrArn).toLowerCase());
  }

  /** Removes a role whatever it holds and whatever refers to it. */
  removeRole(nameOrArn: string): void {
    this.change(() =>
      this.state.roles.delete(roles.getRole(this.world, lastSegment(nameOrArn)).name.toLowerCase()),
    );
  }

  addUser(name: string, path = "/"): string {
    const user = roles.newIdentity(this.world, "user", name, path);
    this.change(() => this.state.users.set(name.toLowerCase(), user));
    return user.arn;
  }

  /** Adds a customer policy and returns its ARN. */
  addPolicy(name: string, spec: { path?: string; document?: Document } = {}): string {
    const { path = "/", document = allowActions("s3:ListAllMyBuckets") } = spec;
    this.call("iam:CreatePolicy", { PolicyName: name, Path: path, PolicyDocument: JSON.stringify(document) });
    return this.arn(`policy${path}${name}`);
  }

  /** Removes a customer policy, or marks an AWS managed one as missing. */
  removePolicy(arn: string): void {
    this.change(() => this.state.policies.delete(arn) || this.state.missingPolicies.push(arn));
  }

  /** Keys that act as the role or user. */
  credentialsFor(principalArn: string, session = "sandbox"): Credentials {
    return this.change(() => issueCredentials(this.world, { principalArn, session }));
  }

  /** Adds an add-on, a version or ServiceAccounts to what EKS offers. */
  offerAddon(name: string, spec: OfferSpec = {}): AddonOffer {
    return this.change(() => extendOffer(this.world, name, spec));
  }

  /** Creates a stack and runs it to its end, which is a rollback if its template cannot work. */
  addStack(spec: StackSpec): Stack {
    const body = typeof spec.template === "string" ? spec.template : JSON.stringify(spec.template);
    const needed = neededCapability(parseTemplate(body));
    const params = {
      StackName: spec.name,
      TemplateBody: body,
      Tags: tagList(spec.tags ?? {}),
      Capabilities: spec.capabilities ?? (needed ? [needed] : []),
      EnableTerminationProtection: spec.terminationProtection,
      DisableRollback: spec.disableRollback,
    };
    const { StackId } = this.call("cloudformation:CreateStack", params, spec.region);
    this.world.directly(() => settleStack(this.world, String(StackId)));
    return this.#existingStack(spec.name, spec.region);
  }

  stack(nameOrId: string, region: string = DEFAULT_REGION): Stack | undefined {
    advance(this.world);
    return findStack(this.world, region, nameOrId);
  }

  /** The stacks of all regions that are not deleted. */
  stacks(): Stack[] {
    return [...this.state.stacks.values()].filter(({ status }) => status !== "DELETE_COMPLETE");
  }

  /**
   * Puts a stack in any status. One in progress goes on to its natural end, except REVIEW_IN_PROGRESS.
   * A status in which a stack has no resources takes them away.
   */
  forceStackStatus(name: string, status: string, spec: StatusSpec = {}): void {
    const stack = this.#existingStack(name, spec.region);
    const runTo = (inProgress: string) => {
      enterStatus(this.world, stack, inProgress);
      settleStack(this.world, stack.id);
    };
    this.change(() => {
      if (status === "DELETE_COMPLETE") return runTo("DELETE_IN_PROGRESS");
      if (status === "ROLLBACK_COMPLETE" || status === "REVIEW_IN_PROGRESS") runTo("ROLLBACK_IN_PROGRESS");
      if (/^(CREATE_(IN|FAILED)|ROLLBACK)/.test(status)) stack.outputs = {};
      const [logicalId = ""] = parseTemplate(stack.body).resources.keys();
      const failure = status.startsWith("UPDATE") ? "UPDATE_FAILED" : "CREATE_FAILED";
      if (spec.reason) recordEvent(stack, { logicalId, type: "AWS::IAM::Role" }, failure, spec.reason);
      stack.changeSets = spec.changeSets ?? [];
      return enterStatus(this.world, stack, status, spec.reason, spec.forMs);
    });
  }

  /** Runs a change after the work that is due, with no lag or denial, and has the state file saved. */
  change<T>(work: () => T): T {
    advance(this.world);
    return this.world.directly(work);
  }

  #existingStack(name: string, region?: string): Stack {
    const stack = this.stack(name, region);
    if (!stack) throw new Error(`The sandbox has no stack ${name}.`);
    return stack;
  }
}
