import { type Explanation, explain, parseTarget } from "../../inspect/explain.ts";
import { renderExplanationMarkdown, renderExplanationText } from "../../inspect/render/explain.ts";
import type { SessionFlags } from "../flags.ts";
import { inspectFleet } from "../inspect-fleet.ts";

export function explainCommand(flags: SessionFlags, text: string): Promise<number> {
  const target = parseTarget(text);
  return inspectFleet<Explanation>(flags, {
    look: (observer) => observer.settle((snapshot) => explain(target, snapshot)),
    text: renderExplanationText,
    markdown: renderExplanationMarkdown,
    objects: (findings) => findings.some(({ severity }) => severity === "error"),
  });
}
