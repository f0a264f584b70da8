import { type JsonObject, sortedSet } from "../../model/json.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import { toolOfObject } from "../../model/managers.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { deletionOf } from "../common/deletion.ts";
import {
  EMR,
  type LiveRbac,
  markedRbacFact,
  type RbacKind,
  type RbacWrite,
  rbacFact,
  rbacKey,
} from "./live.ts";

const GROUP = "rbac.authorization.k8s.io";
const API = `/apis/${GROUP}/v1`;
const PLURAL = { Role: "roles", RoleBinding: "rolebindings" };
const ITEMS = { Role: "rules", RoleBinding: "subjects" };

interface RbacObject extends KubeObject {
  rules?: JsonObject[];
  subjects?: JsonObject[];
  roleRef?: { kind: string; name: string };
}

export function rbacReaders({ kube }: Cloud): Reader[] {
  return [
    reader(rbacFact, async ({ key }) => {
      const [kind, namespace = ""] = key.split(" ");
      const object = await kube.get<RbacObject>(`${collection(kind as RbacKind, namespace)}/${EMR}`);
      return object && toRbac(object);
    }),
    reader(markedRbacFact, async ({ key }) => {
      const filter = { labelSelector: `${OWNER_MARK}=${key}` };
      const lists = await Promise.all(
        Object.values(PLURAL).map((plural) =>
          kube.list(`${API}/${plural}`, (item: KubeObject) => item.metadata, filter),
        ),
      );
      return sortedSet(lists.flat().flatMap(({ name, namespace = "" }) => (name === EMR ? [namespace] : [])));
    }),
  ];
}

export function rbacHandlers({ kube, observer }: Cloud): Handlers<RbacWrite> {
  return {
    async CreateRbac({ kind, namespace, items, labels }) {
      const stored = await kube.create<RbacObject>(collection(kind, namespace), {
        apiVersion: `${GROUP}/v1`,
        kind,
        metadata: { name: EMR, namespace, labels },
        [ITEMS[kind]]: items,
        ...(kind === "RoleBinding" && { roleRef: { apiGroup: GROUP, kind: "Role", name: EMR } }),
      });
      observer.record(rbacFact, rbacKey(kind, namespace), toRbac(stored));
    },
    async PatchRbac({ kind, namespace, items, labels, resourceVersion }) {
      const patch = { metadata: { resourceVersion, labels }, [ITEMS[kind]]: items };
      const stored = await kube.patch<RbacObject>(`${collection(kind, namespace)}/${EMR}`, patch);
      observer.record(rbacFact, rbacKey(kind, namespace), toRbac(stored));
    },
    async DeleteRbac({ kind, namespace, resourceVersion }) {
      await kube.delete(`${collection(kind, namespace)}/${EMR}`, resourceVersion);
      observer.forget(rbacFact, rbacKey(kind, namespace));
    },
  };
}

function collection(kind: RbacKind, namespace: string): string {
  return `${API}/namespaces/${encodeURIComponent(namespace)}/${PLURAL[kind]}`;
}

function toRbac({ metadata, rules, subjects, roleRef }: RbacObject): LiveRbac {
  return {
    labels: metadata.labels ?? {},
    resourceVersion: metadata.resourceVersion,
    items: rules ?? subjects ?? [],
    roleRef: roleRef && `${roleRef.kind}/${roleRef.name}`,
    tool: toolOfObject(metadata),
    deletion: deletionOf({ metadata }),
  };
}
