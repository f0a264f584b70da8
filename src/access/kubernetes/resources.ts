/* Kubernetes' built-in resources, under the names that kubectl takes for them. */

export interface ResourceType {
  group: string;
  plural: string;
  namespaced: boolean;
  /** The plural, the singular and the short names. */
  names: string[];
}

/** By group: its namespaced resources, then its cluster-wide ones, each as `plural[,short name]`. */
const GROUPS: Record<string, [namespaced: string, clusterWide?: string]> = {
  "": [
    `bindings configmaps,cm endpoints,ep events,ev limitranges,limits persistentvolumeclaims,pvc pods,po
     podtemplates replicationcontrollers,rc resourcequotas,quota secrets serviceaccounts,sa services,svc`,
    "componentstatuses,cs groups namespaces,ns nodes,no persistentvolumes,pv users",
  ],
  "admissionregistration.k8s.io": [
    "",
    `mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations
     validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations`,
  ],
  "apiextensions.k8s.io": ["", "customresourcedefinitions,crd,crds"],
  "apiregistration.k8s.io": ["", "apiservices"],
  apps: ["controllerrevisions daemonsets,ds deployments,deploy replicasets,rs statefulsets,sts"],
  "authentication.k8s.io": ["", "selfsubjectreviews tokenreviews uids userextras"],
  "authorization.k8s.io": [
    "localsubjectaccessreviews",
    "selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
  ],
  autoscaling: ["horizontalpodautoscalers,hpa"],
  batch: ["cronjobs,cj jobs"],
  "certificates.k8s.io": ["", "certificatesigningrequests,csr signers"],
  "coordination.k8s.io": ["leases"],
  "discovery.k8s.io": ["endpointslices"],
  "events.k8s.io": ["events,ev"],
  "flowcontrol.apiserver.k8s.io": ["", "flowschemas prioritylevelconfigurations"],
  "networking.k8s.io": ["ingresses,ing networkpolicies,netpol", "ingressclasses ipaddresses,ip servicecidrs"],
  "node.k8s.io": ["", "runtimeclasses"],
  policy: ["poddisruptionbudgets,pdb"],
  "rbac.authorization.k8s.io": ["rolebindings roles", "clusterrolebindings clusterroles"],
  "resource.k8s.io": ["resourceclaims resourceclaimtemplates", "deviceclasses resourceslices"],
  "scheduling.k8s.io": ["", "priorityclasses,pc"],
  "storage.k8s.io": [
    "csistoragecapacities",
    "csidrivers csinodes storageclasses,sc volumeattachments volumeattributesclasses,vac",
  ],
};

export const SUBRESOURCES: string[] = `
  approval attach binding checkpoint configz ephemeralcontainers eviction exec finalize finalizers healthz log
  metrics pods portforward proxy resize rollback scale scopes spec stats status token`
  .trim()
  .split(/\s+/);

function singularOf(plural: string): string {
  return plural.replace(/ies$/, "y").replace(/(?<=ss|us)es$|s$/, "");
}

function typesIn(group: string, text: string, namespaced: boolean): ResourceType[] {
  return (text.match(/\S+/g) ?? []).map((item) => {
    const [plural = "", ...short] = item.split(",");
    return { group, plural, namespaced, names: [plural, singularOf(plural), ...short] };
  });
}

export const RESOURCE_TYPES: ResourceType[] = Object.entries(GROUPS).flatMap(
  ([group, [namespaced, clusterWide = ""]]) => [
    ...typesIn(group, namespaced, true),
    ...typesIn(group, clusterWide, false),
  ],
);

/** With no group, the core group's resource wins, as in kubectl. */
export function findResourceType(name: string, group?: string): ResourceType | undefined {
  return RESOURCE_TYPES.find((type) => type.names.includes(name) && type.group === (group ?? type.group));
}

export function isBuiltInGroup(group: string): boolean {
  return Object.hasOwn(GROUPS, group) || group === "extensions";
}

/** The verbs that Kubernetes itself asks its authorizers about. */
export const VERBS: string[] = `get list watch create update patch delete deletecollection
  bind escalate impersonate approve attest proxy sign use`.split(/\s+/);
