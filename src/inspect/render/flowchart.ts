import { terminalText } from "../../report/escape.ts";

const MAX_LINE_LENGTH = 44;

export type NodeStyle = "plain" | "admin" | "broken";

const STYLES = {
  admin: "fill:#fff3cd,stroke:#b58100,color:#000",
  broken: "fill:#fde2e2,stroke:#c62828,color:#000",
};

/** Only letters, digits and a few signs reach Mermaid as they are, so no name can end a label or become markup. */
function labelLine(text: string): string {
  const characters = Array.from(terminalText(text));
  const half = MAX_LINE_LENGTH / 2;
  const shown =
    characters.length > MAX_LINE_LENGTH
      ? [...characters.slice(0, half), "…", ...characters.slice(1 - half)]
      : characters;
  return shown.join("").replace(/[^A-Za-z0-9 ,./…-]/gu, (character) => `#${character.codePointAt(0)};`);
}

/** A Mermaid flowchart from left to right. */
export class Flowchart {
  private readonly ids = new Map<string, string>();
  private readonly lines = new Set<string>();

  /** Nodes with one key are one node. Returns its id. */
  node(key: string, label: string[], nodeStyle: NodeStyle = "plain"): string {
    const known = this.ids.get(key);
    if (known) return known;
    const id = `n${this.ids.size}`;
    this.ids.set(key, id);
    this.lines.add(
      `${id}["${label.map(labelLine).join("<br>")}"]${nodeStyle === "plain" ? "" : `:::${nodeStyle}`}`,
    );
    return id;
  }

  edge(from: string, to: string, label: string, works: boolean = true): void {
    this.lines.add(`${from} ${works ? "-->" : "-.->"}|"${labelLine(label)}"| ${to}`);
  }

  /** A fenced block, or nothing if there is nothing to draw. */
  block(): string[] {
    if (this.ids.size === 0) return [];
    const styles = Object.entries(STYLES).map(([name, style]) => `classDef ${name} ${style}`);
    return [
      "```mermaid",
      '%%{init: {"flowchart": {"wrappingWidth": 420, "nodeSpacing": 14}}}%%',
      "flowchart LR",
      ...[...this.lines, ...styles].map((line) => `  ${line}`),
      "```",
    ];
  }
}
