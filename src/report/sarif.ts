import { createHash } from "node:crypto";
import type { Location, Log, Result } from "sarif";
import { sortedSet } from "../model/json.ts";
import { terminalText } from "./escape.ts";
import type { Remark } from "./remarks.ts";

const LEVELS = { error: "error", warning: "warning", info: "note" } as const;

/** SARIF reads `{0}` as a placeholder and `[text](target)` as a link. */
function messageText(message: string): string {
  const text = terminalText(message).replace(/[{}]/g, "$&$&");
  return text.includes("](") ? text.replace(/[\\[\]]/g, "\\$&") : text;
}

function uriOf(path: string): string {
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  return path.startsWith("/") ? `file://${encoded}` : encoded;
}

function locationOf({ file, line, column, address, cluster }: Remark): Location {
  return {
    physicalLocation:
      file === undefined
        ? undefined
        : { artifactLocation: { uri: uriOf(file) }, region: { startLine: line ?? 1, startColumn: column } },
    logicalLocations: cluster
      ? [{ fullyQualifiedName: address ? `${cluster} ${address}` : cluster, kind: "resource" }]
      : undefined,
  };
}

/** What a remark is about, in words that stay the same when lines or list items move. */
function identityOf({ id, severity, cluster, account, address, file, message }: Remark): string {
  const subject = address ?? [file, message.replace(/(?::|\[|line )\d+/g, "")];
  return JSON.stringify([id, severity, cluster, account, subject]);
}

/** A SARIF 2.1.0 log. `complete` is false if an error kept part of the run from being judged. */
export function sarifLog(remarks: Remark[], version: string, complete: boolean): Log {
  const ids = sortedSet(remarks.map(({ id }) => id));
  const repeats = new Map<string, number>();
  const results = remarks.map((remark): Result => {
    const identity = identityOf(remark);
    const count = (repeats.get(identity) ?? 0) + 1;
    repeats.set(identity, count);
    const hash = createHash("sha256").update(identity).digest("hex").slice(0, 32);
    return {
      ruleId: remark.id,
      ruleIndex: ids.indexOf(remark.id),
      level: LEVELS[remark.severity],
      message: { text: messageText(remark.message) },
      locations: (remark.file ?? remark.cluster) ? [locationOf(remark)] : undefined,
      // GitHub matches alerts across runs by this key alone.
      partialFingerprints: { primaryLocationLineHash: `${hash}:${count}` },
    };
  });
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "idrecon", version, rules: ids.map((id) => ({ id })) } },
        invocations: [{ executionSuccessful: complete }],
        results,
      },
    ],
  };
}
