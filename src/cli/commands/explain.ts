import { type Explanation, explain, parseTarget } from "../../inspect/explain.ts";
import { renderExplanationMarkdown, renderExplanationText } from "../../inspect/render/explain.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";

export function explainCommand(flags: SessionFlags, text: string): Promise<number> {
  const target = parseTarget(text);
  return showInspection<Explanation>(flags, {
    look: (settle) => settle((snapshot) => explain(target, snapshot)),
    text: renderExplanationText,
    markdown: renderExplanationMarkdown,
    objects: (findings) => findings.some(({ severity }) => severity === "error"),
  });
}
