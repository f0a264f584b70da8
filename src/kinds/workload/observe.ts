import type { StringMap } from "../../model/json.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud } from "../cloud.ts";
import { type LiveNode, type LivePod, nodesFact, podsFact } from "./live.ts";

interface Container {
  env?: { name: string; value?: string }[];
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
  status?: { phase?: string };
}

const OS_LABEL = "kubernetes.io/os";

/** The SDKs renew credentials at least this long before they expire. */
const RENEWAL_MARGIN_SECONDS = 300;

export function workloadReaders({ kube }: Cloud): Reader[] {
  return [
    reader(podsFact, async ({ key }) => {
      const pods = await kube.list(`/api/v1/namespaces/${encodeURIComponent(key)}/pods`, toPod);
      return pods.filter((pod) => pod !== undefined);
    }),
    reader(nodesFact, () => kube.list("/api/v1/nodes", toNode)),
  ];
}

function toPod({ metadata, spec = {}, status }: Pod): LivePod | undefined {
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return undefined;
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const variables = new Map(
    containers.flatMap(({ env = [] }) => env).map(({ name, value }) => [name, value]),
  );
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = metadata;
  return {
    name: metadata.name,
    serviceAccount: spec.serviceAccountName ?? "default",
    workload: workloadOf(metadata),
    labels: metadata.labels ?? {},
    nodeName: spec.nodeName,
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    hasIrsa: variables.has("AWS_WEB_IDENTITY_TOKEN_FILE"),
    hasPodIdentity: variables.has("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
    irsaRoleArn: variables.get("AWS_ROLE_ARN"),
    leaving: deletionTimestamp !== undefined && deletionGracePeriodSeconds <= RENEWAL_MARGIN_SECONDS,
    asksForWindows: spec.os?.name === "windows" || spec.nodeSelector?.[OS_LABEL] === "windows",
  };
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

function toNode({ metadata: { name, labels = {} } }: KubeObject): LiveNode {
  const windows = labels[OS_LABEL] === "windows";
  const computeType = labels["eks.amazonaws.com/compute-type"];
  if (computeType === "fargate" || computeType === "auto" || computeType === "hybrid") {
    return { name, kind: computeType, windows };
  }
  return { name, kind: "eks.amazonaws.com/nodegroup" in labels ? "managed" : "self-managed", windows };
}
