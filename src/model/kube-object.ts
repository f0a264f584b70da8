import type { StringMap } from "./json.ts";

export interface KubeObject {
  metadata: {
    name: string;
    namespace?: string;
    resourceVersion?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    labels?: StringMap;
    annotations?: StringMap;
    managedFields?: { manager?: string }[];
    ownerReferences?: { kind: string; name: string }[];
  };
}
