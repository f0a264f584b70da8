import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { podTrust, type Sandbox, type Settings, startSandbox } from "../../src/sandbox/index.ts";
import {
  accessEntry,
  association,
  clusterConfig,
  grant,
  irsa,
  REGION,
  roleArn,
  S3_READ,
} from "../support/config.ts";
import { type Cost, idrecon, measure, median, middleOf, show } from "./measure.ts";
import { hasTerraform, terraformCosts } from "./terraform.ts";

interface Figure {
  what: string;
  value: number;
  atLeast?: number;
  atMost?: number;
}

const LATENCY_MS = 50;
const PLAN = idrecon("plan", "-f", "cluster.yaml", "--detailed-exitcode");
const APPLY = idrecon("apply", "-f", "cluster.yaml", "--approve");
const APPLY_DIRECT = [...APPLY, "--roles", "iam"];

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, at) => make(at));

/** A sandbox with the cluster `prod` and `teams` roles for access entries. */
async function withSandbox<T>(
  teams: number,
  settings: Partial<Settings>,
  work: (sandbox: Sandbox) => Promise<T>,
) {
  const sandbox = await startSandbox({ settings });
  sandbox.scene.addCluster("prod");
  sandbox.scene.addRole("shared", { trust: [podTrust()] });
  times(teams, (at) => sandbox.scene.addRole(`team-${at}`));
  sandbox.faults.latency(LATENCY_MS);
  return work(sandbox).finally(() => sandbox.close());
}

function pairs(count: number, roles: "own" | "shared", name = "prod"): string {
  const role = roles === "shared" ? { roleARN: roleArn("shared") } : {};
  return clusterConfig({
    name,
    associations: times(count, (at) => association(`apps/workload-${at}`, role)),
    accessEntries: times(count, (at) =>
      accessEntry(roleArn(`team-${at}`), { accessPolicies: [grant("View")] }),
    ),
  });
}

async function applyThenPlan(sandbox: Sandbox, folder: string, file: string, label: string) {
  writeFileSync(join(folder, "cluster.yaml"), file);
  const apply = show(`${label}, first apply`, await measure(sandbox, folder, APPLY_DIRECT));
  const plan = show(`${label}, empty plan`, await median(3, () => measure(sandbox, folder, PLAN)));
  return { apply, plan };
}

async function terraform(folder: string): Promise<Figure[]> {
  const count = 100;
  const peers: { apply: Cost; plan: Cost }[] = [];
  for (const parallelism of hasTerraform ? [10, 50] : []) {
    const peer = await withSandbox(count, {}, (sandbox) =>
      terraformCosts(sandbox, folder, count, parallelism),
    );
    show(`Terraform at ${parallelism}, first apply`, peer.apply);
    show(`Terraform at ${parallelism}, empty plan`, peer.plan);
    peers.push(peer);
  }
  // So short a run is at the mercy of a busy moment, so the apply too is a median.
  const rounds: { apply: Cost; plan: Cost }[] = [];
  for (const round of [1, 2, 3]) {
    const file = pairs(count, "own");
    rounds.push(
      await withSandbox(count, {}, (sandbox) =>
        applyThenPlan(sandbox, folder, file, `idrecon, round ${round}`),
      ),
    );
  }
  if (!hasTerraform) {
    console.log("  Terraform was not measured: TERRAFORM_PREFIX names no environment that has it.");
    return [];
  }
  const ours = {
    apply: middleOf(rounds.map(({ apply }) => apply)),
    plan: middleOf(rounds.map(({ plan }) => plan)),
  };
  const lead = (job: "apply" | "plan", unit: keyof Cost) =>
    Math.min(...peers.map((peer) => peer[job][unit])) / ours[job][unit];
  return [
    { what: "empty plan, times faster", value: lead("plan", "seconds"), atLeast: 9 },
    { what: "first apply, times faster", value: lead("apply", "seconds"), atLeast: 9 },
    { what: "memory of the plan, times less", value: lead("plan", "mebibytes"), atLeast: 5 },
  ];
}

function throttled(folder: string): Promise<Figure[]> {
  const perSecond = 20;
  return withSandbox(100, {}, async (sandbox) => {
    await applyThenPlan(sandbox, folder, pairs(100, "own"), "no limit");
    const services = ["eks", "iam", "cloudformation", "sts"] as const;
    const callsTo = (service: string) => sandbox.calls.filter((call) => call.service === service).length;
    // The limit's bucket starts with one second's calls in it.
    const leastSeconds = (Math.max(...services.map(callsTo)) - perSecond) / perSecond;
    const limits = services.map((service) => sandbox.faults.throttle(service, perSecond));
    const cost = show(`${perSecond} calls a second, empty plan`, await measure(sandbox, folder, PLAN));
    const refused = limits.reduce((sum, limit) => sum + limit.hits, 0);
    return [
      { what: "time over the least that the limit allows", value: cost.seconds / leastSeconds, atMost: 1.25 },
      { what: "per cent of calls throttled", value: (100 * refused) / cost.calls, atMost: 15 },
    ];
  });
}

async function stacks(folder: string): Promise<Figure[]> {
  const run = (count: number) =>
    withSandbox(0, { stackMs: 20_000 }, async (sandbox) => {
      const serviceAccounts = times(count, (at) => irsa(`apps/workload-${at}`));
      writeFileSync(join(folder, "cluster.yaml"), clusterConfig({ serviceAccounts }));
      return show(`${count} of 20 s each`, await measure(sandbox, folder, APPLY));
    });
  const one = await run(1);
  return [{ what: "50 stacks over one", value: (await run(50)).seconds / one.seconds, atMost: 1.5 }];
}

async function growth(
  folder: string,
  what: string,
  atMost: number,
  small: Work,
  large: Work,
): Promise<Figure[]> {
  const run = ({ label, teams, clusters, file }: Work) =>
    withSandbox(teams, {}, (sandbox) => {
      for (const name of clusters) sandbox.scene.addCluster(name);
      return applyThenPlan(sandbox, folder, file, label);
    });
  const [less, more] = [await run(small), await run(large)];
  return [
    { what: `${what}, first apply`, value: more.apply.seconds / less.apply.seconds, atMost },
    { what: `${what}, empty plan`, value: more.plan.seconds / less.plan.seconds, atMost },
    { what: "peak MiB", value: Math.max(more.apply.mebibytes, more.plan.mebibytes), atMost: 250 },
  ];
}

interface Work {
  label: string;
  teams: number;
  clusters: string[];
  file: string;
}

function scale(folder: string): Promise<Figure[]> {
  const work = (count: number) => ({
    label: `${count} + ${count}`,
    teams: count,
    clusters: [],
    file: pairs(count, "shared"),
  });
  return growth(folder, "2,000 over 200", 11, work(200), work(2000));
}

function fleet(folder: string): Promise<Figure[]> {
  const work = (count: number) => {
    const clusters = times(count, (at) => `cluster-${at}`);
    const file = clusters.map((name) => pairs(5, "own", name)).join("---\n");
    return { label: `${count} of 5 + 5`, teams: 5, clusters, file: file.replaceAll(/^%YAML.*\n/gm, "") };
  };
  return growth(folder, "30 clusters over one", 4, work(1), work(30));
}

function since(folder: string): Promise<Figure[]> {
  return withSandbox(100, {}, async (sandbox) => {
    const repository = join(folder, "fleet");
    const git = (line: string) => execFileSync("git", line.split(" "), { cwd: repository });
    const write = (name: string, text: string) => writeFileSync(join(repository, `${name}.yaml`), text);
    const run = async (label: string, ...args: string[]) =>
      show(label, await measure(sandbox, folder, idrecon(...args, "-f", "fleet")));
    mkdirSync(repository);
    for (const name of times(30, (at) => `cluster-${at}`)) {
      sandbox.scene.addCluster(name);
      write(name, pairs(100, "shared", name));
    }
    await run("30 of 100 + 100, first apply", "apply", "--approve");
    git("init -q");
    git("add .");
    git("-c user.name=ci -c user.email=ci@example.com -c commit.gpgsign=false commit -qm Start");
    write("cluster-7", pairs(100, "shared", "cluster-7").replace("EKSViewPolicy", "EKSEditPolicy"));

    for (const service of ["eks", "iam", "cloudformation", "sts"] as const)
      sandbox.faults.throttle(service, 20);
    const edited = await run("one edited entry, --since", "plan", "--since", "HEAD");
    const whole = await run("one edited entry, the whole fleet", "plan");
    return [
      { what: "calls with --since", value: edited.calls, atMost: 25 },
      { what: "times faster than the whole fleet", value: whole.seconds / edited.seconds, atLeast: 50 },
    ];
  });
}

/** 3,000 entries, 1,000 workloads and 5,000 bindings. */
function addLargeCluster({ scene }: Sandbox): void {
  const prod = scene.cluster("prod");
  const namespace = (at: number) => `apps-${at % 250}`;
  times(3000, (at) => {
    const policies = [{ name: `AmazonEKS${at % 3 ? "View" : "Edit"}Policy`, namespaces: [namespace(at)] }];
    return prod.addEntry(roleArn(`team-${at}`), { policies, groups: [`group-${at % 500}`] });
  });
  times(1000, (at) => {
    const key = `${namespace(at)}/workload-${at}`;
    prod.addServiceAccount(key);
    const role = scene.addRole(`workload-${at}`, { trust: [podTrust()], policyArns: [S3_READ] });
    return prod.addAssociation(key, { roleArn: role });
  });
  times(5000, (at) => {
    const metadata = { namespace: namespace(at), name: `binding-${at}` };
    const rules = [{ apiGroups: [""], resources: [at % 4 ? "secrets" : "pods"], verbs: ["get", "create"] }];
    const account = { kind: "ServiceAccount", namespace: namespace(at), name: `workload-${at % 1000}` };
    const subjects = [{ kind: "Group", name: `group-${at % 500}` }, account];
    prod.putObject("roles", { metadata, rules });
    return prod.putObject("rolebindings", {
      metadata,
      roleRef: { kind: "Role", name: metadata.name },
      subjects,
    });
  });
}

function ask(folder: string): Promise<Figure[]> {
  return withSandbox(3000, {}, async (sandbox) => {
    addLargeCluster(sandbox);
    const run = async (line: string) =>
      show(line, await measure(sandbox, folder, idrecon(...line.split(" "), "-c", "prod", "-r", REGION)));
    const audit = await run("audit --fail-on never");
    const answers = [
      await run("who-can get secrets -n apps-7"),
      await run("who-can s3:GetObject"),
      await run("who-can s3:GetObject --indirect"),
    ];
    const most = (unit: keyof Cost) => Math.max(...answers.map((cost) => cost[unit]));
    return [
      { what: "the slowest who-can over audit", value: most("seconds") / audit.seconds, atMost: 1 },
      { what: "peak MiB of who-can", value: most("mebibytes"), atMost: 300 },
    ];
  });
}

function startup(folder: string): Promise<Figure[]> {
  return withSandbox(0, {}, async (sandbox) => {
    const seconds = async (label: string, argv: string[]) =>
      show(label, await median(21, () => measure(sandbox, folder, argv))).seconds;
    const bare = await seconds("node -e 0", [process.execPath, "-e", "0"]);
    const help = await seconds("--help", idrecon("--help"));
    const validate = await seconds("validate", idrecon("validate", "-f", resolve("fixtures/demo.yaml")));
    return [
      { what: "--help over node -e 0", value: help / bare, atMost: 2.5 },
      { what: "validate over node -e 0", value: validate / bare, atMost: 4 },
    ];
  });
}

export const BENCHMARKS = { terraform, throttled, stacks, scale, fleet, since, ask, startup };
