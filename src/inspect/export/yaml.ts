import { yamlLines } from "../../config/yaml-lines.ts";
import { API_VERSION, KIND } from "../../config/schema/cluster-config.ts";
import type { ExportItem, Fields, Section } from "../../kinds/common/export-item.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { groupBy } from "../../model/group.ts";
import { terminalText } from "../../report/escape.ts";
import { wrap } from "../../report/wrap.ts";

const COMMENT_WIDTH = 98;
const ITEM_INDENT = 4;

/** The key above each section, in the order in which they are written. */
const PARENTS: Record<Section, string | undefined> = {
  withOIDC: "iam",
  serviceAccounts: "iam",
  podIdentityAssociations: "iam",
  authenticationMode: "accessConfig",
  accessEntries: "accessConfig",
  iamIdentityMappings: undefined,
  addons: undefined,
};

/** A line of the file, and the item that it is a part of. */
export interface Line {
  text: string;
  item?: ExportItem;
}

export function commentLines(text: string, indent: string = "", margin: number = 0): string[] {
  return wrap(terminalText(text).trim(), COMMENT_WIDTH - indent.length - margin).map(
    (line) => `# ${indent}${line}`,
  );
}

function indented(lines: Line[]): Line[] {
  return lines.map((line) => ({ ...line, text: `  ${line.text}` }));
}

/** An export is written out once for each round of checks, and few of its forms change between two. */
const linesOfForms = new WeakMap<ExportItem["forms"], string[]>();

function sectionLines(section: Section, items: ExportItem[]): Line[] {
  const linesOf = (item: ExportItem, value: unknown): Line[] => {
    const body = linesOfForms.get(item.forms) ?? yamlLines(value);
    linesOfForms.set(item.forms, body);
    const comments = item.remarks.flatMap((remark) => commentLines(remark, "", ITEM_INDENT));
    return [...comments, ...body].map((text) => ({ text, item }));
  };
  const members = items.filter((item) => item.section === section);
  if (section === "withOIDC" || section === "authenticationMode") {
    return members.flatMap((item) => linesOf(item, { [section]: item.forms[0] }));
  }
  const body = members.flatMap((item) => linesOf(item, [item.forms[0]]));
  return body.length > 0 ? [{ text: `${section}:` }, ...indented(body)] : [];
}

/** The file with each item in its first form. An empty section is not written, as `[]` would let a prune empty it. */
export function configLines(config: ClusterConfig, items: ExportItem[]): Line[] {
  const annotations: Fields = {
    ...(config.assumeRoleArn && { "idrecon/assume-role-arn": config.assumeRoleArn }),
    ...(config.expectAccount && { "idrecon/account": config.expectAccount }),
    ...(config.owner && { "idrecon/owner": config.owner }),
    ...(config.sharesRolesWith && { "idrecon/share-roles-with": config.sharesRolesWith }),
  };
  const metadata = { name: config.name, region: config.region, annotations: unlessEmpty(annotations) };
  const head = yamlLines({ apiVersion: API_VERSION, kind: KIND, metadata }).map((text) => ({ text }));
  const byTopKey = groupBy(Object.keys(PARENTS) as Section[], (section) => PARENTS[section] ?? section);
  const blocks = [...byTopKey.values()].flatMap((sections) => {
    const parent = sections[0] && PARENTS[sections[0]];
    const body = sections.flatMap((section) => sectionLines(section, items));
    if (body.length === 0) return [];
    return [{ text: "" }, ...(parent ? [{ text: `${parent}:` }, ...indented(body)] : body)];
  });
  return [...head, ...blocks];
}
