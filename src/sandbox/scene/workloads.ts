import type { Cluster, Document, KubeObject, Tags } from "../core/state.ts";
import { findAssociation } from "../eks/associations.ts";
import { findObject, putObject, ROLE_ANNOTATION } from "../kube/store.ts";

export interface ServiceAccountSpec {
  roleArn?: string;
  labels?: Tags;
  annotations?: Tags;
}

export interface PodSpec {
  serviceAccount?: string;
  labels?: Tags;
  /** The Deployment that owns it. */
  deployment?: string;
  compute?: "linux" | "windows" | "fargate";
  env?: Tags;
  phase?: string;
  createdAt?: Date;
}

export function splitKey(workload: string): { namespace: string; name: string } {
  const [namespace = "", name = ""] = workload.includes("/") ? workload.split("/") : ["", workload];
  return { namespace, name };
}

export function putServiceAccount(cluster: Cluster, workload: string, spec: ServiceAccountSpec): KubeObject {
  const annotations = { ...spec.annotations, ...(spec.roleArn && { [ROLE_ANNOTATION]: spec.roleArn }) };
  return putObject(cluster, "serviceaccounts", {
    metadata: { ...splitKey(workload), labels: spec.labels, annotations },
  });
}

/** What the pod identity webhook injects at admission. An association wins over the annotation. */
function injectedVariables(cluster: Cluster, namespace: string, name: string): Tags {
  if (findAssociation(cluster, namespace, name)) {
    return {
      AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://169.254.170.23/v1/credentials",
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE:
        "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount/eks-pod-identity-token",
    };
  }
  const roleArn = findObject(cluster, "serviceaccounts", namespace, name)?.metadata.annotations?.[
    ROLE_ANNOTATION
  ];
  if (!roleArn) return {};
  return {
    AWS_ROLE_ARN: roleArn,
    AWS_WEB_IDENTITY_TOKEN_FILE: "/var/run/secrets/eks.amazonaws.com/serviceaccount/token",
  };
}

function ensureNode(cluster: Cluster, compute: string): string {
  const name = `${compute}-node`;
  const labels = {
    "kubernetes.io/os": compute === "windows" ? "windows" : "linux",
    ...(compute === "fargate" && { "eks.amazonaws.com/compute-type": "fargate" }),
  };
  if (!findObject(cluster, "nodes", "", name)) putObject(cluster, "nodes", { metadata: { name, labels } });
  return name;
}

function ownership(deployment: string | undefined): { labels: Tags; ownerReferences?: Document[] } {
  if (!deployment) return { labels: {} };
  const hash = "6d4cf56db6";
  const owner = {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    name: `${deployment}-${hash}`,
    controller: true,
  };
  return { labels: { "pod-template-hash": hash }, ownerReferences: [owner] };
}

export function admitPod(cluster: Cluster, workload: string, spec: PodSpec): KubeObject {
  const { namespace, name } = splitKey(workload);
  const { serviceAccount = "default", compute = "linux", phase = "Running" } = spec;
  const variables = Object.entries({ ...spec.env, ...injectedVariables(cluster, namespace, serviceAccount) });
  const owner = ownership(spec.deployment);
  const labels = { ...owner.labels, ...spec.labels };
  return putObject(cluster, "pods", {
    metadata: { ...owner, namespace, name, labels, creationTimestamp: spec.createdAt?.toISOString() },
    spec: {
      serviceAccountName: serviceAccount,
      nodeName: ensureNode(cluster, compute),
      nodeSelector: compute === "windows" ? { "kubernetes.io/os": "windows" } : undefined,
      schedulerName: compute === "fargate" ? "fargate-scheduler" : "default-scheduler",
      containers: [
        { name: "main", image: "example/app", env: variables.map(([key, value]) => ({ name: key, value })) },
      ],
    },
    status: { phase },
  });
}
