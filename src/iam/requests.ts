/* What each kind of request carries, what it cannot carry, and what cannot be known from outside. */
import { splitWorkloadKey, type WorkloadKey } from "../model/address.ts";
import { parseArn } from "../model/arn.ts";
import type { StringMap } from "../model/json.ts";
import type { Request } from "./evaluate.ts";
import type { RequestContext } from "./patterns.ts";

export const PODS_SERVICE = "pods.eks.amazonaws.com";
export const WEB_IDENTITY = "sts:AssumeRoleWithWebIdentity";

export interface Cluster {
  name: string;
  arn: string;
  account: string;
}

export interface Pod {
  cluster: Cluster;
  key: WorkloadKey;
  /** Only pod identity sets session tags, and it can be told not to. */
  sessionTags: boolean;
}

/** A role's ARN and tags are not known until it has been made. */
export interface Caller {
  arn?: string;
  tags?: StringMap;
}

type Keys = Record<string, string[] | undefined>;

/** An issuer's keys begin with its host name, and a service's with a bare word. */
const ISSUER_KEY = /^[^:]*\.|^https?:|^saml:/;
const REQUEST_TAG = /^aws:(requesttag\/|tagkeys$)/;

export function isRequestTag(key: string): boolean {
  return REQUEST_TAG.test(key.toLowerCase());
}

export function issuerOf(providerArn: string): string {
  return providerArn.slice(providerArn.indexOf("/") + 1);
}

function contextOf(keys: Keys, absent: RegExp[]): RequestContext {
  return (key) => {
    if (Object.hasOwn(keys, key)) return keys[key];
    return absent.some((pattern) => pattern.test(key)) ? [] : undefined;
  };
}

function prefixed(prefix: string, tags: Keys): Keys {
  return Object.fromEntries(
    Object.entries(tags).map(([name, value]) => [prefix + name.toLowerCase(), value]),
  );
}

function sessionTagsOf({ cluster, key, sessionTags }: Pod): Keys {
  if (!sessionTags) return {};
  const { namespace, name } = splitWorkloadKey(key);
  return {
    "eks-cluster-arn": [cluster.arn],
    "eks-cluster-name": [cluster.name],
    "kubernetes-namespace": [namespace],
    "kubernetes-service-account": [name],
    "kubernetes-pod-name": undefined,
    "kubernetes-pod-uid": undefined,
  };
}

function requestTagKeys(pod: Pod): Keys {
  const tags = sessionTagsOf(pod);
  return { ...prefixed("aws:requesttag/", tags), "aws:tagkeys": Object.keys(tags) };
}

/** The keys of a role's session. A session tag hides the role's tag of the same name. */
function callerKeys({ arn, tags = {} }: Caller, pod: Pod | undefined): Keys {
  const roleTags = Object.fromEntries(Object.entries(tags).map(([name, value]) => [name, [value]]));
  const account = (arn && parseArn(arn)?.account) ?? pod?.cluster.account;
  return {
    ...prefixed("aws:principaltag/", { ...roleTags, ...(pod && sessionTagsOf(pod)) }),
    "aws:principalarn": arn === undefined ? undefined : [arn],
    "aws:principalaccount": account === undefined ? undefined : [account],
    "aws:principaltype": ["AssumedRole"],
    "aws:principalisawsservice": ["false"],
    "aws:username": [],
  };
}

function otherPrincipalTags({ tags }: Caller): RegExp[] {
  return tags ? [/^aws:principaltag\//] : [];
}

export function irsaRequest(providerArn: string, subject: string, audience: string): Request {
  const issuer = issuerOf(providerArn).toLowerCase();
  const claims = { [`${issuer}:sub`]: [subject], [`${issuer}:aud`]: [audience] };
  return {
    action: WEB_IDENTITY,
    principal: { type: "Federated", names: [providerArn] },
    context: contextOf(claims, [ISSUER_KEY, REQUEST_TAG, /^sts:externalid$/, /^aws:source(account|arn)$/]),
  };
}

export function assumeActions(sessionTags: boolean): string[] {
  return sessionTags ? ["sts:AssumeRole", "sts:TagSession"] : ["sts:AssumeRole"];
}

/** EKS assumes an association's role. Each of the requests has to be allowed. */
export function podIdentityRequests(pod: Pod): Request[] {
  const { account, arn } = pod.cluster;
  const keys = { ...requestTagKeys(pod), "aws:sourceaccount": [account], "aws:sourcearn": [arn] };
  const context = contextOf(keys, [ISSUER_KEY, REQUEST_TAG, /^sts:externalid$/]);
  const principal: Request["principal"] = { type: "Service", names: [PODS_SERVICE] };
  return assumeActions(pod.sessionTags).map((action) => ({ action, principal, context }));
}

/** An association's role assumes its target role. Each of the requests has to be allowed. */
export function targetRoleRequests(pod: Pod, caller: Caller, targetArn: string): Request[] {
  const { account, name, arn } = pod.cluster;
  const { partition, region } = parseArn(arn) ?? {};
  const keys = {
    ...requestTagKeys(pod),
    ...callerKeys(caller, pod),
    "sts:externalid": [[region, account, name, pod.key].join("/")],
  };
  const context = contextOf(keys, [ISSUER_KEY, REQUEST_TAG, ...otherPrincipalTags(caller)]);
  const names = [account, `arn:${partition}:iam::${account}:root`, ...(caller.arn ? [caller.arn] : [])];
  const principal: Request["principal"] = { type: "AWS", names };
  return assumeActions(pod.sessionTags).map((action) => ({
    action,
    resource: targetArn,
    principal,
    context,
  }));
}

/** A call made with a role's credentials. */
export function callContext(caller: Caller, pod?: Pod): RequestContext {
  return contextOf(callerKeys(caller, pod), otherPrincipalTags(caller));
}
