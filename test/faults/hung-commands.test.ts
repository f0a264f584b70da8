import { exec } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { endingChildren } from "../../src/aws/child-processes.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { type Bed, startBed } from "../support/index.ts";

const HANG = `trap 'echo ended > "$1"; kill $!; exit 1' TERM; sleep 30 & echo ready > "$1"; wait $!; sleep 5`;

type Start = (bed: Bed, args: string[], signal: AbortSignal) => Promise<unknown>;

const underShell: Start = (_bed, args, signal) =>
  endingChildren(signal, () => promisify(exec)(`sh ${args.join(" ")}; true`));

const asPlugin: Start = async (bed, args, signal) => {
  const kubeconfig = {
    contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    clusters: [{ name: "a", cluster: { server: bed.sandbox.endpoint } }],
    users: [{ name: "a", user: { exec: { apiVersion: "v1", command: "sh", args } } }],
  };
  const file = bed.write(JSON.stringify(kubeconfig), "kubeconfig");
  return (await loadKubeconfig({ file, context: "a", env: process.env })).authenticate(false, signal);
};

it.runIf(process.platform === "linux").each<[string, Start]>([
  ["a credential_process below its shell", underShell],
  ["an exec plugin", asPlugin],
])("ends %s that is given up on", async (_name, start) => {
  const bed = await startBed();
  const note = bed.write("", "note");
  const says = (word: string): Promise<void> =>
    expect.poll(() => readFileSync(note, "utf8").trim(), { timeout: 20_000 }).toBe(word);
  const waiting = new AbortController();
  const outcome = start(bed, [bed.write(HANG, "hang.sh"), note], waiting.signal).catch(() => {});
  await says("ready");
  waiting.abort();
  await says("ended");
  await outcome;
});
