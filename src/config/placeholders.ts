import { type Fault, quote } from "./problems.ts";
import type { ClusterVariables, Variables } from "./source.ts";

/** Tells a field's own template syntax from a placeholder, given the match and the text after it. */
export type TemplateSyntax = (match: string, after: string) => boolean;

const PLACEHOLDER = new RegExp(
  [
    /\$\$/,
    /\$?\{\{[^{}\n]{0,200}\}\}/,
    /\$\{[^{}\n]{0,200}\}/,
    /\$\([^()\n]{0,200}\)?/,
    /\$[A-Za-z_]\w*/,
    /\$\{|\{\{|\{%|%\{/,
    /\{ ?[A-Za-z_][\w.-]{0,200} ?\}/,
    // Not a mail address, and not markup: a tag with an attribute, a closing tag, or one that is closed.
    /<[^<>@\s/][^<>@=\n]{0,200}>(?![^<\n]{0,200}<\/)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
const VARIABLE = /^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-(.*))?\})$/;
const CLUSTER_VARIABLE = /^\$\{cluster\.(.*)\}$/;

const AUTHENTICATOR_TEMPLATE =
  /^\{\{(?:AccountID|SessionName|SessionNameRaw|EC2PrivateDNSName|AccessKeyID)\}\}$/;
const POLICY_VARIABLE = /^\$\{(?:[*?$]|[A-Za-z][\w./-]*:[A-Za-z][^}]*)\}$/;
// Lambda's version, API Gateway's routes, EMR's folder marker and IoT's topics.
const DOLLAR_WORD_IN_ARN = /^\$(?:LATEST|default|connect|disconnect)$/;
const DOLLAR_PREFIX_IN_ARN = /^\$(?:folder\$|aws\/|share\/)/;
const SUB_REFERENCE = /^\$\{(?:AWS::\w+|![^}]*|Role1(?:\.\w+)?)\}$/;

export const inPlainText: TemplateSyntax = () => false;

export const inUsername: TemplateSyntax = (match) => AUTHENTICATOR_TEMPLATE.test(match);

export const inPolicy: TemplateSyntax = (match, after) =>
  POLICY_VARIABLE.test(match) || DOLLAR_WORD_IN_ARN.test(match) || DOLLAR_PREFIX_IN_ARN.test(match + after);

/** Inside `Fn::Sub`, which may define variables of its own. */
export function inSub(names: ReadonlySet<string>): TemplateSyntax {
  return (match, after) =>
    inPolicy(match, after) || SUB_REFERENCE.test(match) || names.has(match.slice(2, -1));
}

export const inAnyField: TemplateSyntax = (match, after) =>
  inUsername(match, after) || inPolicy(match, after) || SUB_REFERENCE.test(match);

export function placeholderFault(match: string): Fault {
  let next = "Put the value in its place, or render the template first and pipe it to -f -.";
  if (VARIABLE.test(match)) next = "Put the value in its place, or set the variable and pass --expand-env.";
  if (CLUSTER_VARIABLE.test(match))
    next = "Only the identity sections of a SharedIdentity take a cluster's variables.";
  if (SUB_REFERENCE.test(match)) next = "CloudFormation fills it in only under Fn::Sub in a policy document.";
  return { code: "placeholder", message: `${quote(match)} is an unexpanded placeholder. ${next}` };
}

export function findPlaceholder(text: string, native: TemplateSyntax): RegExpExecArray | undefined {
  for (const match of text.matchAll(PLACEHOLDER)) {
    const end = match.index + match[0].length;
    if (match[0] !== "$$" && !native(match[0], text.slice(end, end + 1))) return match;
  }
  return undefined;
}

/** An empty value counts as none: it could drop a boundary, or widen a pattern, unnoticed. */
function clusterValue(name: string, cluster: ClusterVariables): string | Fault {
  const value = cluster.get(name);
  if (value?.trim()) return value;
  const variable = quote(`\${cluster.${name}}`);
  const unset = (advice: string): Fault => ({
    code: "unset-variable",
    message: `${variable} has no value. ${advice}`,
  });
  if (name === "account") return unset("Give the ClusterConfig the annotation idrecon/account.");
  if (name.startsWith("tags."))
    return unset(`Give the ClusterConfig ${quote(name.slice("tags.".length))} under metadata.tags.`);
  if (["name", "region", "partition"].includes(name)) return unset("The document selects no cluster.");
  const message = `${variable} is not a variable. A cluster has name, region, partition, account and tags.KEY.`;
  return { code: "placeholder", message };
}

export interface Expanded {
  text: string;
  faults: (Fault & { match: string })[];
}

/** Fills in variables, where there are any, and reports every placeholder that is left. */
export function expand(
  written: string,
  native: TemplateSyntax,
  { env, cluster }: Variables,
  escapeValue: (value: string) => string = (value) => value,
): Expanded {
  const faults: Expanded["faults"] = [];
  if (!/[${<]/.test(written)) return { text: written, faults };

  const text = written.replace(PLACEHOLDER, (match: string, offset: number) => {
    const end = offset + match.length;
    if (match === "$$") return env ? "$" : match;
    if (native(match, written.slice(end, end + 1))) return match;
    const [, ofCluster] = CLUSTER_VARIABLE.exec(match) ?? [];
    if (cluster && ofCluster !== undefined) {
      const found = clusterValue(ofCluster, cluster);
      if (typeof found === "string") return escapeValue(found);
      faults.push({ ...found, match });
      return match;
    }
    const [, bare, braced, fallback] = VARIABLE.exec(match) ?? [];
    const name = bare ?? braced;
    if (!env || name === undefined) {
      faults.push({ ...placeholderFault(match), match });
      return match;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (!value && fallback !== undefined) return fallback;
    // An empty field counts as omitted, which could drop a boundary or a namespace unnoticed.
    if (value === undefined || (value.trim() === "" && match === written.trim())) {
      const state = value === undefined ? "not set" : "empty";
      const message = `The variable ${name} is ${state}. Set it, or give a default: \${${name}:-value}.`;
      faults.push({ code: "unset-variable", message, match });
      return match;
    }
    return escapeValue(value);
  });
  return { text, faults };
}
