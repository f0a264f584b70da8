import { type Asked, parseOptionalQuestion } from "../../access/ask/question.ts";
import { type Explanation, explain, parseTarget } from "../../inspect/explain.ts";
import { renderExplanationMarkdown, renderExplanationText } from "../../inspect/render/explain.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";

export type ExplainFlags = SessionFlags & Partial<Asked>;

export function explainCommand(flags: ExplainFlags, text: string): Promise<number> {
  const target = parseTarget(text);
  const question = parseOptionalQuestion(flags);
  return showInspection<Explanation>(flags, {
    inspect: (settle) => settle((snapshot) => explain(target, snapshot, question)),
    text: renderExplanationText,
    markdown: renderExplanationMarkdown,
    hasFailingFindings: (findings) => findings.some(({ severity }) => severity === "error"),
  });
}
