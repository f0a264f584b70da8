import { splitWorkloadKey, type WorkloadKey, workloadKey } from "../../model/address.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import { toolOfObject } from "../../model/managers.ts";
import { attemptOr } from "../../model/snapshot.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { deletionOf } from "../common/deletion.ts";
import {
  type LiveServiceAccount,
  type ServiceAccountWrite,
  serviceAccountFact,
  serviceAccountIndexFact,
} from "./live.ts";

/** Up to this many ServiceAccounts are fetched by name rather than by listing them all. */
const MAX_LOOKUPS_BY_NAME = 3;

export function serviceAccountReaders({ kube, observer }: Cloud): Reader[] {
  let lookups = 0;
  return [
    reader(serviceAccountIndexFact, async () => {
      const accounts = await kube.list("/api/v1/serviceaccounts", toAccount);
      return new Map(accounts.map((account) => [account.key, account]));
    }),
    reader(serviceAccountFact, async ({ key, again, alongside }) => {
      if (!again && (observer.has(serviceAccountIndexFact) || lookups++ + alongside > MAX_LOOKUPS_BY_NAME)) {
        // A caller who is limited to some namespaces cannot list.
        const index = await observer.settle((snapshot) =>
          attemptOr(() => snapshot.get(serviceAccountIndexFact), undefined),
        );
        if (index) return index.get(key);
      }
      const object = await kube.get(pathOf(key));
      return object && toAccount(object);
    }),
  ];
}

/** Kubernetes answers a write with the object as stored, which serves as the read-back. */
export function serviceAccountHandlers({ kube, observer }: Cloud): Handlers<ServiceAccountWrite> {
  return {
    async CreateServiceAccount({ key, labels, annotations }) {
      const { namespace, name } = splitWorkloadKey(key);
      const body = {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { name, namespace, labels, annotations },
      };
      const stored = await kube.create(`/api/v1/namespaces/${namespace}/serviceaccounts`, body);
      observer.record(serviceAccountFact, key, toAccount(stored));
    },
    async PatchServiceAccount({ key, resourceVersion, labels, annotations }) {
      const stored = await kube.patch(pathOf(key), { metadata: { resourceVersion, labels, annotations } });
      observer.record(serviceAccountFact, key, toAccount(stored));
    },
    async DeleteServiceAccount({ key, resourceVersion }) {
      await kube.delete(pathOf(key), resourceVersion);
      observer.forget(serviceAccountFact, key);
    },
  };
}

function pathOf(key: WorkloadKey): string {
  const { namespace, name } = splitWorkloadKey(key);
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts/${encodeURIComponent(name)}`;
}

function toAccount({ metadata }: KubeObject): LiveServiceAccount {
  return {
    key: workloadKey(metadata.namespace ?? "", metadata.name),
    labels: metadata.labels ?? {},
    annotations: metadata.annotations ?? {},
    resourceVersion: metadata.resourceVersion,
    tool: toolOfObject(metadata),
    deletion: deletionOf({ metadata }),
  };
}
