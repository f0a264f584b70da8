import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { ALWAYS, isWrite, type Sandbox } from "../support/index.ts";
import { arm, RUNS, SEED } from "./model/histories.ts";
import { CLUSTERS, type Files, populate, specOf } from "./moves/files.ts";
import { COMMANDS, edited, histories, type History, type Turn } from "./moves/histories.ts";
import { declaredGrants, exceptions, liveGrants, references } from "./moves/oracle.ts";
import { type Command, FastLifetime, runEngine } from "./support/host.ts";
import { inSandbox } from "./support/scenarios.ts";

function commandOf(files: Files, { command, cluster, include, roles }: Turn): Command {
  const [file, ...others] = CLUSTERS.map((name) => specOf(name, files[name]));
  return { ...COMMANDS[command], file, others, cluster, roles, include: include ? [include] : undefined };
}

/** Notes, on both sides of every write, which of the present grants are missing and which roles are gone in use. */
function watch({ scene, faults }: Sandbox): { look: () => void; lost: Set<string>; dangling: Set<string> } {
  const [held, sound] = [liveGrants(scene), references(scene, true)];
  const [lost, dangling] = [new Set<string>(), new Set<string>()];
  const look = (): void => {
    const now = liveGrants(scene);
    for (const grant of held.filter((item) => !now.includes(item))) lost.add(grant);
    for (const use of references(scene, false).filter((item) => sound.includes(item))) dangling.add(use);
  };
  faults.before(isWrite, look, ALWAYS);
  faults.after(isWrite, look, ALWAYS);
  return { look, lost, dangling };
}

async function take(sandbox: Sandbox, files: Files, turn: Turn): Promise<void> {
  const { scene } = sandbox;
  const command = commandOf(files, turn);
  const excused = exceptions(scene, files);
  const { look, lost, dangling } = watch(sandbox);
  const lifetime = new FastLifetime(100);
  if (turn.mishap) arm(sandbox, turn.mishap, lifetime);
  const { problems, writes } = await runEngine(sandbox, command, { lifetime });
  // Requests that a crashed run had sent are still to be dropped.
  if (lifetime.stopped) await sleep(20);
  sandbox.faults.clear();
  scene.settle();
  look();

  const story = JSON.stringify({
    turn: { ...turn, edits: undefined },
    files,
    problems,
    writes: writes.map(({ operation }) => operation),
  });
  const selected = turn.cluster ? [turn.cluster] : CLUSTERS;
  const live = liveGrants(scene);
  // A run that stops short has two far ends: where it stopped, and where the files lead.
  const wanted = turn.command === "delete" ? [] : declaredGrants(scene, files, selected);
  const atBothEnds = [...lost].filter((grant) => live.includes(grant) || wanted.includes(grant));
  expect(
    atBothEnds.filter((grant) => !excused.some((start) => grant.startsWith(start))),
    `lost in ${story}`,
  ).toEqual([]);
  expect([...dangling], `deleted in use in ${story}`).toEqual([]);
  expect(
    problems.filter((problem) => problem.includes("fault of its own")),
    story,
  ).toEqual([]);

  if (problems.length > 0 || lifetime.stopped || command.name !== "apply" || turn.include) return;
  const again = await runEngine(sandbox, command);
  // A role that is named by its ARN is never edited, so one that refuses IRSA is only a warning.
  const refusals = again.findings.filter(({ code }) => code === "trust-refuses-irsa");
  const isWarnedOf = (grant: string): boolean =>
    grant.endsWith("a role") && refusals.some(({ message }) => message.includes(grant.split(" ")[1] ?? ""));
  const missing = wanted.filter((grant) => !live.includes(grant) && !isWarnedOf(grant));
  expect(missing, `missing at exit 0 in ${story}`).toEqual([]);
  expect([...again.problems, ...again.writes.map(({ operation }) => operation)], `rerun of ${story}`).toEqual(
    [],
  );
}

async function live(sandbox: Sandbox, { first, roles, turns }: History): Promise<void> {
  populate(sandbox.scene);
  let files = first;
  await take(sandbox, files, { edits: [], command: "apply", roles });
  for (const turn of turns) {
    if (COMMANDS[turn.command].name === "apply") files = edited(files, turn.edits);
    await take(sandbox, files, turn);
  }
}

const HISTORIES = fc.sample(histories, { numRuns: RUNS, seed: SEED }).map((history, at) => ({ at, history }));

it.concurrent.each(HISTORIES)(
  "takes from nobody what both ends give them: history $at",
  { timeout: 120_000 },
  ({ history }) => inSandbox(undefined, (sandbox) => live(sandbox, history)),
);
