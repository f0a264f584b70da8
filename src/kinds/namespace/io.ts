import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { type NamespaceWrite, namespaceFact } from "./live.ts";

const NAMESPACES = "/api/v1/namespaces";

export function namespaceReaders({ kube }: Cloud): Reader[] {
  return [
    reader(namespaceFact, async ({ key }) => {
      const object = await kube.get(`${NAMESPACES}/${encodeURIComponent(key)}`);
      return object && { terminating: object.metadata.deletionTimestamp !== undefined };
    }),
  ];
}

export function namespaceHandlers({ kube, observer }: Cloud): Handlers<NamespaceWrite> {
  return {
    async CreateNamespace({ name, labels }) {
      await kube.create(NAMESPACES, { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
      observer.record(namespaceFact, name, { terminating: false });
    },
  };
}
