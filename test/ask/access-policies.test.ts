import { expect, test } from "vitest";
import { matchGrant } from "../../src/access/ask/kubernetes.ts";
import { type KubernetesQuestion, parseQuestion } from "../../src/access/ask/question.ts";
import { accessPolicyRules } from "../../src/access/kubernetes/access-policies.ts";

/* The answers follow the tables of the Amazon EKS User Guide, "Review access policy permissions". */

const NEVER_EDIT =
  "get widgets.example.com, get nodes, get pv, get leases, create serviceaccounts/token, create pods/eviction, patch pods/ephemeralcontainers";

const KNOWN: Record<string, { yes: string; no: string; maybe?: string }> = {
  AmazonEKSClusterAdminPolicy: { yes: "* *, delete nodes, create widgets.example.com", no: "" },
  AmazonEKSAdminPolicy: {
    yes: "create rolebindings, get secrets, create localsubjectaccessreviews",
    no: `bind roles, escalate roles, create clusterrolebindings, ${NEVER_EDIT}`,
  },
  AmazonEKSEditPolicy: {
    yes: "get secrets, create pods/exec, patch deployments/scale, impersonate serviceaccounts",
    no: `get roles, create namespaces, impersonate users, ${NEVER_EDIT}`,
  },
  AmazonEKSViewPolicy: {
    yes: "list pods, get pods/log, watch deployments, get configmaps",
    no: `get secrets, get pods/exec, create pods, get roles, ${NEVER_EDIT}`,
  },
  AmazonEKSAdminViewPolicy: { yes: "get secrets, list nodes, watch widgets.example.com", no: "create pods" },
  AmazonEKSSecretReaderPolicy: { yes: "get secrets, watch secrets", no: "update secrets, get configmaps" },
  AmazonEKSHybridPolicy: { yes: "list nodes", no: "get nodes, list pods" },
  AWSBackupFullAccessPolicyForBackup: { yes: "get secrets, list nodes", no: "watch pods, create pods" },
  AWSBackupFullAccessPolicyForRestore: { yes: "create clusterrolebindings, get secrets", no: "patch pods" },
  AmazonEKSKROPolicy: {
    yes: "delete resourcegraphdefinitions.kro.run, create crd, create leases",
    no: "get secrets, get namespaces",
    maybe: "update leases",
  },
  AmazonEKSACKPolicy: {
    yes: "create buckets.s3.services.k8s.aws, list namespaces",
    no: "get secrets, create pods",
    maybe: "delete leases",
  },
  AmazonEKSArgoCDClusterPolicy: {
    yes: "delete namespaces, create crd",
    no: "list namespaces",
    maybe: "patch crd",
  },
  AmazonEKSArgoCDPolicy: {
    yes: "delete secrets, list configmaps, update applications.argoproj.io/status",
    no: "update configmaps, create pods",
  },
};

function answer(name: string, words: string): string {
  const [action = "", resource] = words.split(" ");
  const question = parseQuestion({ action, resource, namespace: "shop" }) as KubernetesQuestion;
  const match = matchGrant({ kind: "kubernetes", source: { type: "access-policy", name } }, question);
  if (!match) return "no";
  return match.doubt ? "maybe" : "yes";
}

test.each(Object.entries(KNOWN))("%s", (name, known) => {
  for (const [expected, questions] of Object.entries(known)) {
    for (const words of questions.split(", ").filter(Boolean))
      expect(answer(name, words), words).toBe(expected);
  }
});

test("View, Edit and Admin have the guide's numbers of group, resource and verb", () => {
  const size = (name: string): number =>
    new Set(
      accessPolicyRules(`AmazonEKS${name}Policy`)?.flatMap(({ apiGroups, resources, verbs }) =>
        apiGroups.flatMap((group) =>
          resources.flatMap((item) => verbs.map((verb) => `${group} ${item} ${verb}`)),
        ),
      ),
    ).size;
  expect(["View", "Edit", "Admin"].map(size)).toEqual([168, 372, 389]);
});
