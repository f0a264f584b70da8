import { workloadKey } from "../../model/address.ts";
import type { StringMap } from "../../model/json.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud } from "../cloud.ts";
import {
  type LiveContainer,
  type LiveNode,
  type LivePod,
  nodesFact,
  podsFact,
  podsWithKeysFact,
  type PodWithKeys,
} from "./live.ts";

interface Container {
  name: string;
  env?: { name: string; value?: string; valueFrom?: object }[];
}

interface Pod extends KubeObject {
  metadata: KubeObject["metadata"] & { deletionGracePeriodSeconds?: number };
  spec?: {
    serviceAccountName?: string;
    nodeName?: string;
    nodeSelector?: StringMap;
    os?: { name?: string };
    containers?: Container[];
    initContainers?: Container[];
  };
  status?: { phase?: string; conditions?: { type: string; status: string }[] };
}

interface Node extends KubeObject {
  spec?: { taints?: { effect: string }[] };
}

const SKIP_ANNOTATION = "eks.amazonaws.com/skip-containers";
const OS_LABEL = "kubernetes.io/os";

/** The SDKs renew credentials at least this long before they expire. */
const RENEWAL_MARGIN_SECONDS = 300;

export function workloadReaders({ kube }: Cloud): Reader[] {
  return [
    reader(podsFact, async ({ key }) => {
      const pods = await kube.list(`/api/v1/namespaces/${encodeURIComponent(key)}/pods`, toPod);
      return pods.filter((pod) => pod !== undefined);
    }),
    reader(podsWithKeysFact, async () => (await kube.list("/api/v1/pods", toPodWithKeys)).flat()),
    reader(nodesFact, () => kube.list("/api/v1/nodes", toNode)),
  ];
}

function toPod({ metadata, spec = {}, status }: Pod): LivePod | undefined {
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return undefined;
  const skipped = (metadata.annotations?.[SKIP_ANNOTATION] ?? "").split(",").map((name) => name.trim());
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map((container) =>
    toContainer(container, skipped),
  );
  const readiness = status?.conditions?.find(({ type }) => type === "Ready")?.status;
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = metadata;
  return {
    name: metadata.name,
    serviceAccount: spec.serviceAccountName ?? "default",
    workload: workloadOf(metadata),
    labels: metadata.labels ?? {},
    nodeName: spec.nodeName || undefined,
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    containers,
    hasIrsa: containers.some(({ hasIrsa }) => hasIrsa),
    hasPodIdentity: containers.some(({ hasPodIdentity }) => hasPodIdentity),
    ready: status?.phase !== "Pending" && readiness !== "False",
    leaving: deletionTimestamp !== undefined && deletionGracePeriodSeconds <= RENEWAL_MARGIN_SECONDS,
    asksForWindows: spec.os?.name === "windows" || spec.nodeSelector?.[OS_LABEL] === "windows",
  };
}

function toContainer({ name, env = [] }: Container, skipped: string[]): LiveContainer {
  const variables = new Map(env.map((variable) => [variable.name, variable]));
  const accessKey = variables.get("AWS_ACCESS_KEY_ID");
  return {
    name,
    hasIrsa: variables.has("AWS_WEB_IDENTITY_TOKEN_FILE"),
    hasPodIdentity: variables.has("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
    hasStaticKeys: Boolean(accessKey?.value || accessKey?.valueFrom),
    irsaRoleArn: variables.get("AWS_ROLE_ARN")?.value,
    isSkipped: skipped.includes(name),
  };
}

const KEY_VARIABLE = /^AWS_(ACCESS_KEY(_ID)?|SECRET_(ACCESS_)?KEY)$/;
const KEY_ID = /\bAKIA[A-Z0-9]{16}\b/;

/** Finished pods count too, as a Job's keys outlive it. */
function toPodWithKeys({ metadata, spec = {} }: Pod): PodWithKeys[] {
  const variables = [...(spec.containers ?? []), ...(spec.initContainers ?? [])]
    .flatMap(({ env = [] }) => env)
    .filter(
      ({ name, value = "", valueFrom }) =>
        (KEY_VARIABLE.test(name) && (value || valueFrom)) || KEY_ID.test(value),
    )
    .map(({ name }) => name);
  const account = workloadKey(metadata.namespace ?? "", spec.serviceAccountName ?? "default");
  return variables.length > 0 ? [{ account, workload: workloadOf(metadata), variables }] : [];
}

function workloadOf({ name, labels, ownerReferences: [owner] = [] }: KubeObject["metadata"]): string {
  if (!owner) return `pod/${name}`;
  // A Deployment names its ReplicaSets after itself and the template's hash.
  const suffix = `-${labels?.["pod-template-hash"]}`;
  if (owner.kind === "ReplicaSet" && owner.name.endsWith(suffix)) {
    return `deployment/${owner.name.slice(0, -suffix.length)}`;
  }
  return `${owner.kind.toLowerCase()}/${owner.name}`;
}

function toNode({ metadata: { name, labels = {} }, spec }: Node): LiveNode {
  const tainted = spec?.taints?.some(({ effect }) => effect !== "PreferNoSchedule") ?? false;
  const windows = labels[OS_LABEL] === "windows";
  const computeType = labels["eks.amazonaws.com/compute-type"];
  if (computeType === "fargate" || computeType === "auto" || computeType === "hybrid") {
    return { name, kind: computeType, windows, tainted };
  }
  return {
    name,
    kind: "eks.amazonaws.com/nodegroup" in labels ? "managed" : "self-managed",
    windows,
    tainted,
  };
}
