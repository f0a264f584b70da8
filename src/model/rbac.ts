/** A rule of a Role, a ClusterRole or an access policy. Rules for URLs that are no resource are left out. */
export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  /** Undefined: every object. */
  resourceNames?: string[];
}

/** A ServiceAccount's name is `<namespace>/<name>`. */
export interface RbacSubject {
  kind: "User" | "Group" | "ServiceAccount";
  name: string;
}

export interface RbacRoleRef {
  kind: "Role" | "ClusterRole";
  name: string;
}

/** A RoleBinding, or with no namespace a ClusterRoleBinding. */
export interface RbacBinding {
  name: string;
  namespace?: string;
  role: RbacRoleRef;
  subjects: RbacSubject[];
}
