import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { association, CLI_PATH, irsa, sandboxEnvironment, startBed } from "../support/index.ts";

const LIBRARY = pathToFileURL(join(dirname(CLI_PATH), "index.js")).href;

const PROGRAM = `
import { subscribe } from "node:diagnostics_channel";
const sockets = [];
subscribe("net.client.socket", ({ socket }) => sockets.push(socket));
const state = () => JSON.stringify([process.env, process.eventNames().map((name) => process.listenerCount(name))]);
const before = state();

const { apply, isComplete, load, plan } = await import(${JSON.stringify(LIBRARY)});
const config = await load("cluster.yaml");
const complete = isComplete(await apply(config, await plan(config)));

const open = sockets.filter((socket) => !socket.destroyed).length;
const seen = { complete, untouched: state() === before, connected: sockets.length > 0, open };
console.log(JSON.stringify(seen));
`;

it("prints nothing, and leaves the process as it found it, with no connection open", async () => {
  const bed = await startBed();
  bed.write({ serviceAccounts: [irsa("apps/api")], associations: [association("apps/web")] }, "cluster.yaml");
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [bed.write(PROGRAM, "main.mjs")], {
    cwd: bed.dir,
    env: sandboxEnvironment(bed.sandbox, bed.dir),
  });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ complete: true, untouched: true, connected: true, open: 0 });
});
