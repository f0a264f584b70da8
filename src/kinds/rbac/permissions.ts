import { emrNamespaces } from "../../model/config-parts.ts";
import { dealsWith, type KindRights, type PermissionsRun, type RbacRule } from "../common/rights.ts";
import { when } from "../common/statement.ts";
import { EMR } from "./live.ts";

const OBJECTS = { apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles", "rolebindings"] };

function onEmrObjects(...verbs: string[]): RbacRule {
  return { ...OBJECTS, resourceNames: [EMR], verbs };
}

export function rbacPermissions(run: PermissionsRun): KindRights {
  const namespaces = emrNamespaces(run.config);
  const mapped = run.config.mappings !== undefined;
  const prunes = run.prune && mapped;
  const everywhere = dealsWith(run, "rbac", false);
  const reads = [
    ...when(everywhere || prunes || namespaces.length > 0, onEmrObjects("get")),
    ...when(everywhere || mapped, { ...OBJECTS, verbs: ["list"] }),
  ];
  const writes = namespaces.flatMap((namespace) => [
    { namespace, ...onEmrObjects("patch") },
    { namespace, ...OBJECTS, verbs: ["create"] },
    // Without these two verbs, a caller may grant only the rights that it holds itself.
    { namespace, ...OBJECTS, resources: ["roles"], verbs: ["bind", "escalate"] },
  ]);
  return {
    read: [{ rules: reads }],
    apply: [{ rules: [...when(prunes, onEmrObjects("delete")), ...writes] }],
    delete: [{ rules: namespaces.map((namespace) => ({ namespace, ...onEmrObjects("delete") })) }],
  };
}
