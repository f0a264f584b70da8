import { Document, isScalar, visit } from "yaml";
import type { IamPolicy } from "../kinds/common/statement.ts";
import { countOf } from "../model/words.ts";
import { terminalText } from "../report/escape.ts";
import { COMMANDS } from "./commands.ts";
import type { AccountPermissions, ClusterPermissions, Permissions } from "./types.ts";

function section(title: string, body: string): string {
  return `${[`# ${title}`, ...body.trimEnd().split("\n")].map(terminalText).join("\n")}\n`;
}

function policySection(title: string, policy: IamPolicy | undefined): string[] {
  return policy ? [section(title, JSON.stringify(policy, null, 2))] : [];
}

function manifestOf(object: object): string {
  // Kubernetes reads YAML 1.1, in which a ServiceAccount named "on" needs quotes.
  const document = new Document(object, { version: "1.1", aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  return document.toString({ flowCollectionPadding: false });
}

function commandSections(subject: string, permissions: Permissions): string[] {
  const { iam, cloudFormationRole, kubernetes, kubernetesGroup } = permissions;
  const manifests = kubernetes.map(manifestOf).join("---\n");
  return [
    ...policySection(`${subject}: IAM policy`, iam),
    ...policySection(`${subject}: IAM policy for CloudFormation's role`, cloudFormationRole),
    kubernetesGroup
      ? section(`${subject}: Kubernetes RBAC. Give the caller the group ${kubernetesGroup}.`, manifests)
      : section(`${subject}: Kubernetes RBAC`, "None is needed."),
  ];
}

function notesSection(where: string, notes: string[]): string[] {
  return notes.length > 0 ? [section(`Notes on ${where}`, notes.map((note) => `- ${note}`).join("\n"))] : [];
}

function accountSections(account: AccountPermissions): string[] {
  const where = `${countOf(account.clusters.length, "cluster")} of account ${account.account}`;
  const parts = (title: string, policies: IamPolicy[] = []): string[] =>
    policies.flatMap((policy, at) => policySection(`${title}, ${at + 1} of ${policies.length}`, policy));
  return [
    ...COMMANDS.flatMap((command) => [
      ...parts(`${command} on ${where}: managed policy`, account[command]),
      ...parts(
        `${command} on ${where}: managed policy for CloudFormation's role`,
        account.cloudFormationRole?.[command],
      ),
    ]),
    ...notesSection(where, account.notes),
  ];
}

/** Otherwise the account's policies would only repeat those of its one cluster. */
function addsSomething(account: AccountPermissions): boolean {
  return account.clusters.length > 1 || COMMANDS.some((command) => (account[command]?.length ?? 0) > 1);
}

/** Each section is a document that can be copied whole. */
export function renderPermissions(clusters: ClusterPermissions[], accounts: AccountPermissions[]): string {
  const sections = clusters.flatMap((cluster) => {
    const where = `${cluster.name} (${cluster.region})`;
    return [
      ...COMMANDS.flatMap((command) => {
        const permissions = cluster[command];
        return permissions ? commandSections(`${command} on ${where}`, permissions) : [];
      }),
      ...notesSection(where, cluster.notes),
    ];
  });
  return [...sections, ...accounts.filter(addsSomething).flatMap(accountSections)].join("\n");
}
