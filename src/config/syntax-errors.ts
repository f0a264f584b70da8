import { findPlaceholder, inAnyField, type TemplateSyntax, placeholderFault } from "./placeholders.ts";
import type { Problems } from "./problems.ts";
import type { ParsedDocument, SyntaxFault } from "./text/parse.ts";
import type { Locate } from "./text/positions.ts";

const IDENTITY_SECTION = /^(?:metadata|iam|accessConfig|iamIdentityMappings|addonsConfig)\s*:/i;
const SHOWN_FAULTS = 3;

interface Line {
  offset: number;
  number: number;
  /** Without its comment. */
  text: string;
  inIdentity: boolean;
}

function* linesOf(text: string, { start, end }: ParsedDocument, locate: Locate): Generator<Line> {
  let inIdentity = false;
  for (const match of text.slice(start, end).matchAll(/[^\r\n]+/g)) {
    if (/^\w/.test(match[0])) inIdentity = IDENTITY_SECTION.test(match[0]);
    const offset = start + match.index;
    yield { offset, number: locate(offset).line, text: match[0].replace(/(?:^|\s)#.*/, ""), inIdentity };
  }
}

/** Mistakes that the parser's own messages do not name. */
const COMMON_MISTAKES: [pattern: RegExp, message: string][] = [
  [/^(?:<{7}|>{7}) /m, "The file has merge conflict markers. Resolve the conflict."],
  [/^```/m, "The file has a Markdown code fence. Remove the lines with ```."],
  [/(?:^ *|[:-])[\u00a0\u3000]/m, "There is a no-break or wide space here or just above. Use plain spaces."],
  [
    /^ *\/[/*]/m,
    "There is a // or /* comment here or just above, which YAML and JSON lack. Use # or remove it.",
  ],
  [/^ *\t\s*[\w-]/m, "A line here is indented with a tab. Use spaces."],
];
const NEARBY = 200;

function explain(fault: SyntaxFault, text: string): string {
  const nearby = text.slice(Math.max(fault.offset - NEARBY, 0), fault.offset + NEARBY);
  const mistake = COMMON_MISTAKES.find(([pattern]) => pattern.test(nearby));
  if (mistake) return mistake[1];
  if (fault.message.endsWith(".")) return fault.message;
  const cause = fault.message.replace(/\p{C}/gu, " ").slice(0, 200);
  return `This is not well-formed YAML: ${cause}. Check the indentation, quotes and brackets here and just above.`;
}

/** Reports why a document does not parse. Where a template's placeholder is the cause, it is named instead. */
export function reportSyntax(
  text: string,
  document: ParsedDocument,
  { locate, problems, expanding }: { locate: Locate; problems: Problems; expanding: boolean },
): void {
  const native: TemplateSyntax = (match, after) =>
    inAnyField(match, after) ||
    match.startsWith("${cluster.") ||
    (expanding && /^\$(?:\w|\{\w+[:}])/.test(match));
  const faultLines = document.faults.map(({ offset }) => locate(offset).line);
  let explained = false;

  for (const line of linesOf(text, document, locate)) {
    const standsAlone = /^\s*(?:\{[{%]|%\{)/.test(line.text);
    const atFault = standsAlone || faultLines.includes(line.number);
    const match = line.inIdentity || atFault ? findPlaceholder(line.text, native) : undefined;
    if (!match) continue;
    problems.error("placeholder", locate(line.offset + match.index), placeholderFault(match[0]).message);
    const breaksYaml = /[{(]/.test(match[0]) || line.text.trim() === match[0];
    explained ||= atFault && breaksYaml;
  }
  if (explained) return;

  const firstOnEachLine = document.faults.filter((_, index) => faultLines[index] !== faultLines[index - 1]);
  for (const fault of firstOnEachLine.slice(0, SHOWN_FAULTS)) {
    problems.error("yaml-syntax", locate(fault.offset), explain(fault, text));
  }
}
