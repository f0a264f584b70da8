import type { Address } from "./address.ts";
import type { ReconcileOptions } from "./goal.ts";
import type { StringMap } from "./json.ts";
import type { KubeObject } from "./kube-object.ts";
import { controllerOf, otherManager, OWNER_MARK } from "./ownership.ts";
import type { Finding } from "./plan.ts";

/* Tools that write an object from a source of their own at each run, and so undo what anyone else changes. */

export type Tool = "Terraform" | "Helm" | "Argo CD";

const MANAGED_BY_TAG: RegExp = /^(?:app\.kubernetes\.io\/)?managed[-_ ]?by$/i;

const MAKER_TAG = /(?:managed|created|provisioned|deployed)[-_ ]?(?:by|with)$|^(?:iac|provisioner|tool)$/i;
const TERRAFORM = /terraform|terragrunt|opentofu/i;

const SOURCES: Record<Tool, string> = {
  Terraform: "its Terraform resource",
  Helm: "the chart's values",
  "Argo CD": "the source that Argo CD syncs it from",
};

const HOW_TO_RELEASE: Record<Tool, string> = {
  Terraform: "Replace its resource with a `removed` block that has `destroy = false`",
  Helm: "Annotate it with `helm.sh/resource-policy: keep` and take it out of the chart's values",
  "Argo CD":
    "Annotate it with `argocd.argoproj.io/sync-options: Prune=false` and take it out of the application's source",
};

/** By an AWS object's tags. Terraform sets none of its own, so this goes by what teams commonly set. */
export function toolByTags(tags: StringMap): Tool | undefined {
  const saysTerraform = ([key, value]: [string, string]): boolean =>
    (/^terraform/i.test(key) && !/^(false|no)$/i.test(value)) ||
    (MAKER_TAG.test(key) && TERRAFORM.test(value));
  return Object.entries(tags).some(saysTerraform) ? "Terraform" : undefined;
}

/** Each manager that an object's tags or labels show, the surest first. idrecon's mark is not among them. */
export function managersByTags(tags: StringMap): string[] {
  const isEksctls =
    Object.keys(tags).some((key) => key.startsWith("alpha.eksctl.io/")) ||
    /^eksctl-.+\//.test(tags.Name ?? "");
  const stack = tags["aws:cloudformation:stack-name"];
  const stated = Object.entries(tags).find(([key]) => MANAGED_BY_TAG.test(key))?.[1];
  const managers = [
    controllerOf(tags),
    isEksctls ? "eksctl" : undefined,
    stack && `CloudFormation (${stack})`,
    stated,
    toolByTags(tags),
  ];
  return managers.flatMap((manager) => manager || []);
}

/** Whether a user who types `name` means this manager: `argocd` is Argo CD, and `cloudformation` any stack. */
export function namesManager(name: string, manager: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  return [manager, manager.replace(/ \(.*\)$/, "")].some((form) => plain(form) === plain(name));
}

/** Argo CD comes first: it keeps Helm's label on a chart that it renders. */
export function toolOfObject(metadata: KubeObject["metadata"] | undefined): Tool | undefined {
  const { labels = {}, annotations = {}, managedFields = [] } = metadata ?? {};
  const keys = [...Object.keys(labels), ...Object.keys(annotations)];
  const names = [labels["app.kubernetes.io/managed-by"], ...managedFields.map(({ manager }) => manager)];
  const isNamed = (pattern: RegExp): boolean => names.some((name) => pattern.test(name ?? ""));
  if (keys.some((key) => /^argocd\.argoproj\.io\/(tracking-id|instance)$/.test(key)) || isNamed(/^argo-?cd/i))
    return "Argo CD";
  if (keys.includes("meta.helm.sh/release-name") || isNamed(/^helm$/i)) return "Helm";
  return isNamed(/^hashicorp$/i) || isNamed(TERRAFORM) ? "Terraform" : toolByTags(labels);
}

/** For a change to an object that stays the tool's. `change` says what to do in the tool's source. */
export function undoneFindings(address: Address, tool: Tool | undefined, change: string): Finding[] {
  if (!tool) return [];
  return [
    {
      code: tool === "Helm" ? "helm-managed" : "managed-elsewhere",
      severity: "warning",
      address,
      message: `${tool} manages this object, and its next run may undo this change.`,
      fix: `In ${SOURCES[tool]}, ${change}.`,
    },
  ];
}

/** For an object with these `marks`, if `--claim` is about to make it ours. */
export function claimFindings(
  address: Address,
  marks: StringMap,
  options: ReconcileOptions,
  tool: Tool | undefined = toolByTags(marks),
): Finding[] {
  if (!tool || !options.claim || marks[OWNER_MARK] === options.owner) return [];
  return [
    {
      code: "managed-elsewhere",
      severity: "warning",
      address,
      message: `${tool} manages this object. Its next run may undo what the file changes, take the mark off, or bring the object back after a prune.`,
      fix: `${HOW_TO_RELEASE[tool]}, or leave it to ${tool} with --exclude.`,
    },
  ];
}

/** Whether a prune may take an undeclared object with these tags. */
export function mayPrune(address: Address, marks: StringMap, options: ReconcileOptions): boolean {
  if (marks[OWNER_MARK] === options.owner) return true;
  return !otherManager(marks, options) && !toolByTags(marks) && Boolean(options.takesUnmarked?.(address));
}
