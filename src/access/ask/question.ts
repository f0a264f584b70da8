import { quote } from "../../config/problems.ts";
import { parseArn } from "../../model/arn.ts";
import { closest } from "../../model/closest.ts";
import { Failure } from "../../model/failure.ts";
import { findResourceType, RESOURCE_TYPES, SUBRESOURCES } from "../kubernetes/resources.ts";

export interface KubernetesQuestion {
  kind: "kubernetes";
  verb: string;
  /** Absent for a resource that is not built in and was given with no group. */
  group?: string;
  /** With its subresource, as in `pods/exec`. */
  resource: string;
  name?: string;
  /** Absent for a cluster-wide resource, and for a question about every namespace. */
  namespace?: string;
  namespaced: boolean;
}

export interface AwsQuestion {
  kind: "aws";
  action: string;
  /** Absent: on anything. */
  resource?: string;
}

export type Question = KubernetesQuestion | AwsQuestion;

/** A question in the user's words. */
export interface Asked {
  /** A Kubernetes verb, or an IAM action such as `s3:GetObject`. */
  action: string;
  /** `RESOURCE[.GROUP][/SUBRESOURCE]` for a verb, an ARN for an action. */
  resource?: string;
  /** One Kubernetes object. */
  name?: string;
  /** Without one, the question is about every namespace. */
  namespace?: string;
}

function usage(message: string): Failure {
  return new Failure("usage", message);
}

export function parseQuestion(asked: Asked): Question {
  return asked.action.includes(":") ? awsQuestion(asked) : kubernetesQuestion(asked);
}

function awsQuestion({ action, resource, name, namespace }: Asked): AwsQuestion {
  if (!/^[\w-]+:[\w-]+$/.test(action))
    throw usage(`${quote(action)} is not one IAM action. Give one with no wildcard, such as s3:GetObject.`);
  if (name !== undefined || namespace !== undefined)
    throw usage(`${action} is an IAM action, which takes one ARN, and no object name or namespace.`);
  if (resource !== undefined && resource !== "*" && !parseArn(resource))
    throw usage(`${quote(resource)} is not an ARN. Give one such as arn:aws:s3:::bucket/key.`);
  return { kind: "aws", action, resource };
}

const RESOURCE = /^(\*|[a-z0-9-]+)(?:\.v\d\w*(?=[./]|$))?(?:\.(\*|[a-z0-9.-]*))?(?:\/([a-z0-9*.-]+))?$/;

function kubernetesQuestion({ action, resource, name, namespace }: Asked): KubernetesQuestion {
  const verb = action.toLowerCase();
  if (!/^(\*|[a-z][a-z-]*)$/.test(verb))
    throw usage(`${quote(action)} is neither a verb, such as get, nor an IAM action, such as s3:GetObject.`);
  const [, given, statedGroup, subresource] = RESOURCE.exec(resource?.toLowerCase() ?? "") ?? [];
  if (given === undefined) {
    const fault =
      resource === undefined ? `The verb ${verb} needs a resource` : `${quote(resource)} is no resource`;
    throw usage(`${fault}. Give one as RESOURCE[.GROUP][/SUBRESOURCE], such as secrets or pods/exec.`);
  }
  if (namespace !== undefined && !/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(namespace))
    throw usage(`${quote(namespace)} is not the name of a namespace.`);

  const type = findResourceType(given, statedGroup);
  if (!type) checkSpelling(given, statedGroup);
  if (type && subresource && subresource !== "*" && !SUBRESOURCES.includes(subresource))
    throw usage(`${type.plural} have no subresource ${subresource}. An object's name is a word of its own.`);
  const plural = type?.plural ?? given;
  // Kubernetes authorizes a request about a namespace within it, and the binding of a role where it is bound.
  const isOwnNamespace = type?.plural === "namespaces" && name !== undefined && verb !== "create";
  const namespaced = (type?.namespaced ?? true) || isOwnNamespace || verb === "bind";
  const place = isOwnNamespace ? name : namespace;
  return {
    kind: "kubernetes",
    verb,
    group: type?.group ?? statedGroup ?? (given === "*" ? "*" : undefined),
    resource: subresource ? `${plural}/${subresource}` : plural,
    name,
    namespace: namespaced ? place : undefined,
    namespaced,
  };
}

/** A misspelt resource would be answered with the admins alone, which looks like good news. */
function checkSpelling(given: string, group: string | undefined): void {
  const types = RESOURCE_TYPES.filter((type) => type.group === (group ?? type.group));
  const near = closest(
    given,
    types.map(({ plural }) => plural),
  );
  if (near)
    throw usage(
      `Kubernetes has no resource ${given}. Did you mean ${near}? Give a custom resource as PLURAL.GROUP.`,
    );
}

function scopeText({ namespace, namespaced }: KubernetesQuestion): string {
  if (!namespaced) return "";
  return namespace === undefined ? " in every namespace" : ` in ${namespace}`;
}

export function questionText(question: Question): string {
  if (question.kind === "aws") return `${question.action} on ${question.resource ?? "some resource"}`;
  const { verb, group, resource, name } = question;
  const qualified = group && resource !== "*" ? resource.replace(/(?=\/)|$/, `.${group}`) : resource;
  return `${[verb, qualified, name].filter(Boolean).join(" ")}${scopeText(question)}`;
}

/** For a command whose question is optional. */
export function parseOptionalQuestion({
  action,
  resource,
  name,
  namespace,
}: Partial<Asked>): Question | undefined {
  if (action !== undefined) return parseQuestion({ action, resource, name, namespace });
  if ((resource ?? name ?? namespace) === undefined) return undefined;
  throw usage("A resource, a name or a namespace needs an action, such as get or s3:GetObject.");
}
