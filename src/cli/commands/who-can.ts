import { parseQuestion } from "../../access/ask/question.ts";
import { renderWhoCanMarkdown, renderWhoCanText } from "../../inspect/render/who-can.ts";
import { askWhoCan, type WhoCan } from "../../inspect/who-can.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";

export interface WhoCanFlags extends SessionFlags {
  namespace?: string;
  indirect?: boolean;
}

export function whoCanCommand(flags: WhoCanFlags, [action = "", resource, name]: string[]): Promise<number> {
  const question = parseQuestion({ action, resource, name, namespace: flags.namespace });
  return showInspection<WhoCan>(flags, {
    inspect: (settle) => askWhoCan(question, flags.indirect ?? false, settle),
    text: renderWhoCanText,
    markdown: (report) => renderWhoCanMarkdown(report, flags.verbose ?? false),
    hasFailingFindings: () => false,
  });
}
