import { isServiceLinkedRole, nameInArn } from "../../model/arn.ts";
import type { ConfigCode } from "../../model/codes/index.ts";
import { OWNER_NAME, OWNER_NAME_ADVICE } from "../../model/ownership.ts";
import { type Fault, quote } from "../problems.ts";

/** What EKS, IAM or Kubernetes asks of one piece of text. */
export type TextValidator = (text: string) => Fault | undefined;

function matching(code: ConfigCode, pattern: RegExp, what: string, advice: string): TextValidator {
  return (text) =>
    pattern.test(text) ? undefined : { code, message: `${quote(text)} is not ${what}. ${advice}` };
}

function all(...rules: TextValidator[]): TextValidator {
  return (text) => rules.reduce<Fault | undefined>((fault, rule) => fault ?? rule(text), undefined);
}

function notStarting(prefix: RegExp, owner: string): TextValidator {
  return (text) => {
    const [found] = prefix.exec(text) ?? [];
    if (found === undefined) return undefined;
    const message = `${quote(text)} starts with ${quote(found)}, which ${owner} reserves. Choose another name.`;
    return { code: "reserved-name", message };
  };
}

const DNS_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const DNS_SUBDOMAIN = `${DNS_LABEL}(?:\\.${DNS_LABEL})*`;
const LABEL_WORD = "[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?";
const PARTITION = "aws(?:-[a-z]+)*";
const IAM_PATH = "(?:[!-~]{1,510}/)?";
const IAM_NAME = "[\\w+=,.@-]";
const ENDS = "starting and ending with a letter or digit";

export const clusterName: TextValidator = matching(
  "invalid-name",
  /^[A-Za-z0-9][\w-]{0,99}$/,
  "an EKS cluster name",
  "Use up to 100 letters, digits, hyphens and underscores, starting with a letter or digit.",
);

export const region: TextValidator = matching(
  "invalid-name",
  /^[a-z]{2,4}(?:-[a-z]+){1,2}-\d{1,2}$/,
  "an AWS region",
  "Give one such as us-west-2.",
);

export const namespace: TextValidator = matching(
  "invalid-name",
  new RegExp(`^(?=.{1,63}$)${DNS_LABEL}$`),
  "a namespace name",
  `Use up to 63 lower-case letters, digits and hyphens, ${ENDS}.`,
);

export const namespacePattern: TextValidator = matching(
  "invalid-name",
  /^[a-z0-9*](?:[-a-z0-9*]{0,61}[a-z0-9*])?$/,
  "a namespace name or pattern",
  "Use up to 63 lower-case letters, digits, hyphens and *, one namespace to an item.",
);

export const serviceAccountName: TextValidator = matching(
  "invalid-name",
  new RegExp(`^(?=.{1,253}$)${DNS_SUBDOMAIN}$`),
  "a ServiceAccount name",
  `Use up to 253 lower-case letters, digits, hyphens and dots, ${ENDS}.`,
);

export const subjectPattern: TextValidator = matching(
  "invalid-name",
  /^[-a-z0-9.*?]{1,253}$/,
  "a pattern for ServiceAccount names",
  "Give the name part alone, with * or ? as wildcards, such as app-*.",
);

export const addonName: TextValidator = matching(
  "invalid-name",
  /^[A-Za-z0-9][\w.-]*$/,
  "an add-on name",
  "Give one such as vpc-cni.",
);

export const roleName: TextValidator = matching(
  "invalid-name",
  new RegExp(`^${IAM_NAME}{1,64}$`),
  "an IAM role name",
  "Use up to 64 letters, digits and _+=,.@- with no path.",
);

export const policyName: TextValidator = matching(
  "invalid-name",
  /[A-Za-z0-9]/,
  "a policy name",
  "Use at least one letter or digit.",
);

export const owner: TextValidator = matching(
  "invalid-name",
  OWNER_NAME,
  "an owner's name",
  OWNER_NAME_ADVICE,
);

export const documentName: TextValidator = matching(
  "invalid-name",
  OWNER_NAME,
  "a document's name",
  OWNER_NAME_ADVICE,
);

export const account: TextValidator = matching(
  "invalid-account",
  /^\d{12}$/,
  "an account id",
  "Give all 12 digits.",
);

function iamArn(types: string, longest: number, what: string, accounts = "\\d{12}"): TextValidator {
  const pattern = `^arn:${PARTITION}:iam::(?:${accounts}):(?:${types})/${IAM_PATH}${IAM_NAME}{1,${longest}}$`;
  const owner = accounts.includes("aws") ? "ACCOUNT is aws or 12 digits" : "ACCOUNT is 12 digits";
  const form = `Write arn:aws:iam::ACCOUNT:${types.split("|")[0]}/NAME, where ${owner}.`;
  return matching("invalid-arn", new RegExp(pattern), `the ARN of ${what}`, form);
}

export const roleArn: TextValidator = iamArn("role", 64, "an IAM role");

export const policyArn: TextValidator = iamArn("policy", 128, "an IAM policy", "\\d{12}|aws");

const notASession: TextValidator = (text) => {
  if (!text.includes(":assumed-role/")) return undefined;
  const message = `${quote(text)} names one session of a role. Give the role's own ARN, arn:aws:iam::ACCOUNT:role/NAME.`;
  return { code: "invalid-principal", message };
};

const notServiceLinked: TextValidator = (text) => {
  if (!isServiceLinkedRole(text)) return undefined;
  const message = `${quote(text)} is a service-linked role, whose access entry only AWS can manage. Remove the entry.`;
  return { code: "invalid-principal", message };
};

const permissionSet: TextValidator = matching(
  "invalid-arn",
  new RegExp(`^arn:${PARTITION}:iam::\\d{12}:role/${IAM_PATH}AWSReservedSSO_${IAM_NAME}{1,32}_\\*$`),
  "the ARN of an IAM role or user",
  "A * stands only for a permission set's suffix: arn:aws:iam::ACCOUNT:role/AWSReservedSSO_NAME_*.",
);

const roleOrUser: TextValidator = all(notASession, iamArn("role|user", 64, "an IAM role or user"));

export const mappedPrincipal: TextValidator = (text) =>
  (nameInArn(text).includes("*") ? permissionSet : roleOrUser)(text);

const ACCOUNT_ROOT = new RegExp(`^arn:${PARTITION}:iam::\\d{12}:root$`);

// EKS makes an entry for the root user when it creates a cluster, so a file may hold one.
export const entryPrincipal: TextValidator = (text) =>
  ACCOUNT_ROOT.test(text) ? undefined : all(mappedPrincipal, notServiceLinked)(text);

export const accessPolicyArn: TextValidator = matching(
  "invalid-arn",
  new RegExp(`^arn:${PARTITION}:eks::aws:cluster-access-policy/[\\w-]+$`),
  "the ARN of an EKS access policy",
  "Give one such as arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy.",
);

const notReservedByEks = notStarting(/^(?:system|eks|aws|amazon|iam):/, "EKS");

export const entryGroup: TextValidator = (text) => {
  if (text !== "system:masters") return notReservedByEks(text);
  const message =
    "An access entry cannot have the group system:masters. Give it the access policy " +
    "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy with cluster scope instead.";
  return { code: "reserved-name", message };
};

export const entryUsername: TextValidator = all(notReservedByEks, (text) => {
  if (!/^[^:]*\{\{SessionName(?:Raw)?\}\}/.test(text)) return undefined;
  const message = `EKS needs a colon before the session name in ${quote(text)}. Write it like team:{{SessionName}}.`;
  return { code: "invalid-name", message };
});

const notOurs = notStarting(/^idrecon\//i, "idrecon");

export const labelKey: TextValidator = all(
  notOurs,
  matching(
    "invalid-label",
    new RegExp(`^(?:(?=[^/]{1,253}/)${DNS_SUBDOMAIN}/)?${LABEL_WORD}$`),
    "a label or annotation key",
    `After an optional DNS prefix and slash, use up to 63 letters, digits and -_. ${ENDS}.`,
  ),
);

// Kubernetes lower-cases an annotation's key before checking it.
export const annotationKey: TextValidator = (text) =>
  labelKey(text.toLowerCase()) ? labelKey(text) : undefined;

export const labelValue: TextValidator = matching(
  "invalid-label",
  new RegExp(`^(?:${LABEL_WORD})?$`),
  "a label value",
  `Use up to 63 letters, digits and -_. ${ENDS}.`,
);

export const tagKey: TextValidator = all(
  notOurs,
  notStarting(/^aws:/i, "AWS"),
  matching("invalid-tag", /^.{1,128}$/su, "a tag key", "Use 1 to 128 characters."),
);

export const tagValue: TextValidator = matching(
  "invalid-tag",
  /^.{0,256}$/su,
  "a tag value",
  "Use at most 256 characters.",
);
