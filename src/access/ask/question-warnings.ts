import { unknownActionText } from "../../config/action-names.ts";
import type { Finding } from "../../model/plan.ts";
import { VERBS } from "../kubernetes/resources.ts";
import type { AwsQuestion, KubernetesQuestion, Question } from "./question.ts";

function doubtful(message: string, fix: string): Finding {
  return { code: "doubtful-question", severity: "warning", message, fix };
}

function kubernetesWarnings({ verb, group, resource }: KubernetesQuestion): Finding[] {
  const findings: Finding[] = [];
  if (verb !== "*" && !VERBS.includes(verb)) {
    const fix = "Reading is get, list or watch, and kubectl exec is `create pods/exec`.";
    findings.push(doubtful(`Kubernetes itself never asks for the verb ${verb}.`, fix));
  }
  if (group === undefined) {
    const fix = "Give a custom resource as PLURAL.GROUP, such as certificates.cert-manager.io.";
    findings.push(doubtful(`${resource} is not built in, so its group and short names are not known.`, fix));
  }
  return findings;
}

function awsWarnings({ action, resource = "" }: AwsQuestion): Finding[] {
  const message = unknownActionText(action);
  if (message) return [{ code: "unknown-action", severity: "warning", message }];
  if (resource === "*") {
    const message = `* leaves out whoever may do ${action} on only some resources.`;
    return [{ ...doubtful(message, "Give no ARN to ask about those too."), severity: "info" }];
  }
  const isBucket = /^arn:[^:]+:s3:::[^/*]+$/.test(resource);
  if (!isBucket || !/^s3:\w+Object(?!LockConf)/i.test(action)) return [];
  return [doubtful(`${action} acts on objects, and this ARN is a bucket's.`, `Ask about ${resource}/*.`)];
}

/** Why a question may not be the one that was meant. */
export function questionWarnings(question: Question): Finding[] {
  return question.kind === "aws" ? awsWarnings(question) : kubernetesWarnings(question);
}
