import {
  CANARY,
  CANARY_NAMESPACE,
  canaryConfigs,
  type CanaryTarget,
  probeConfig,
  wholeCanary,
} from "../../doctor/canary-config.ts";
import { nameClashes } from "../../doctor/canary-namesakes.ts";
import type { CanaryRun, CanaryStep, ProbeResults } from "../../doctor/canary-report.ts";
import { judgeStage, type Stage, STAGES } from "../../doctor/canary-stages.ts";
import { failed, hasFault } from "../../doctor/checks.ts";
import { broken, type Check, note, ok } from "../../inspect/link.ts";
import { hasEntryApi } from "../../kinds/access-entry/live.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { oidcProviderFact } from "../../kinds/oidc-provider/live.ts";
import { when } from "../../kinds/common/statement.ts";
import type { StackWrite } from "../../kinds/stack/live.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { asFailure, Failure } from "../../model/failure.ts";
import type { Report } from "../../model/plan.ts";
import { Lifetime } from "../../net/lifetime.ts";
import type { Host } from "../host.ts";
import { type ConnectionOptions, type OpenCloud, openCloud } from "../open-cloud.ts";
import { CanaryRuns, type RoleForm } from "./canary-runs.ts";
import { askAboutAssociations, askAboutStacks } from "./questions.ts";
import { checkConnectivity, checkKubernetesSignIn } from "./connectivity.ts";

/** The rest of `--timeout` is kept for cleaning up. */
const TIMEOUT_SHARE_OF_STAGES = 2 / 3;
const FORMS: RoleForm[] = ["stack", "iam"];

export interface CanaryHost {
  approved: boolean;
  onEvent: Host["onEvent"];
  onStage: (name: string) => void;
}

/** Takes objects of its own through their whole life on one cluster. Without approval, it only checks that it could start. */
export async function runCanary(
  stated: ClusterConfig,
  connection: ConnectionOptions,
  host: CanaryHost,
): Promise<CanaryRun> {
  const connectivity = await checkConnectivity(stated, connection);
  const steps: CanaryStep[] = [
    ...connectivity.links,
    { name: "Kubernetes", ...(await checkKubernetesSignIn(connectivity)) },
  ];
  const result: CanaryRun = { region: stated.region, mode: connectivity.cluster?.mode, steps, answers: {} };
  if (!connectivity.cloud || hasFault(steps)) return result;

  const { target, checks } = await checkNames(
    { ...stated, expectAccount: connectivity.account },
    connectivity.cloud,
  );
  steps.push(...checks.map((check) => ({ name: "names", ...check })));
  if (!target || !host.approved) return result;

  const lifetime = new Lifetime(connection.lifetime.timeoutMs * TIMEOUT_SHARE_OF_STAGES);
  connection.lifetime.onStop(() => lifetime.stop(connection.lifetime.stoppedError().message));
  const trace = (line: string): void => {
    result.answers.throttled ||= /^\S+ throttled /.test(line);
    connection.trace?.(line);
  };
  const limited = { ...connection, lifetime, connector: connection.connector.derive({ lifetime, trace }) };
  try {
    await tryEachStage(target, limited, host, result);
  } catch (error) {
    steps.push({ name: "canary", ...failed(asFailure(error), "Report it, with the output of `-o json`.") });
  }
  lifetime.end();
  host.onStage(STAGES.cleanUp.name);
  steps.push(await cleanUp(target, new CanaryRuns(connection, host.onEvent)));
  return result;
}

/**
 * Returns a target only if the canary may start. It makes nothing that it cannot read, as it could not clean that
 * up.
 */
async function checkNames(
  config: ClusterConfig,
  { observer }: OpenCloud,
): Promise<{ target?: CanaryTarget; checks: Check[] }> {
  const found = await observer
    .settle((snapshot) => {
      const target = {
        config,
        hasEntries: hasEntryApi(snapshot),
        hasProvider: snapshot.get(oidcProviderFact) !== undefined,
      };
      return { target, taken: nameClashes(wholeCanary(target), snapshot) };
    })
    .catch(asFailure);
  if (found instanceof Failure) {
    return {
      checks: [
        failed(found, "Give the caller what `idrecon permissions --cluster NAME --for canary` prints."),
      ],
    };
  }
  const { target, taken } = found;
  if (taken.length > 0) {
    const message = `These objects have the canary's names, and lack the mark of the owner ${CANARY}. Nothing was written.`;
    return { checks: [{ ...broken("foreign", message, "Rename or delete them."), details: taken }] };
  }
  const checks = [
    ok(`Nobody else uses ${CANARY_NAMESPACE}/${CANARY}-*.`),
    ...when(
      !target.hasEntries,
      note("not-tried", "No access entry is tried, as the mode CONFIG_MAP has none."),
    ),
    ...when(
      !target.hasProvider,
      note(
        "not-tried",
        "Neither IRSA nor a ServiceAccount's update is tried, as the cluster has no IAM OIDC provider.",
      ),
    ),
  ];
  return { target, checks };
}

/** Adds a step for each stage, up to the first that fails. */
async function tryEachStage(
  target: CanaryTarget,
  connection: ConnectionOptions,
  { onEvent, onStage }: CanaryHost,
  { steps, answers }: CanaryRun,
): Promise<void> {
  const runs = new CanaryRuns(connection, onEvent);
  const [created, updated] = [canaryConfigs(target, false), canaryConfigs(target, true)];
  const passes = async (
    stage: Stage,
    start: (form: RoleForm) => Promise<Report>,
    forms = FORMS,
  ): Promise<boolean> => {
    onStage(stage.name);
    steps.push(judgeStage(stage, await allAfterSettling(forms.map(start))));
    return !hasFault(steps);
  };
  const passedLifeCycle =
    (await passes(STAGES.clear, () => runs.delete(wholeCanary(target)), ["stack"])) &&
    (await passes(STAGES.create, (form) => runs.apply(created[form], form))) &&
    (await passes(STAGES.rerun, async (form) => (await runs.plan(created[form], form)).report)) &&
    (await passes(STAGES.update, (form) => runs.apply(updated[form], form))) &&
    (await passes(STAGES.rerunUpdate, async (form) => (await runs.plan(updated[form], form)).report));
  if (!passedLifeCycle) return;
  onStage("open questions");
  Object.assign(answers, await ask(target.config, connection, runs));
  if (!(await passes(STAGES.delete, (form) => runs.delete(updated[form])))) return;

  onStage(STAGES.conflict.name);
  const rivals: Report[] = [];
  const raced = (form: RoleForm): Promise<Report> =>
    runs.apply(created[form], form, async () => rivals.push(await runs.apply(created[form], form)));
  const conflict = judgeStage(STAGES.conflict, await allAfterSettling(FORMS.map(raced)));
  const rival = judgeStage({ ...STAGES.create, name: conflict.name }, rivals);
  steps.push(hasFault([rival]) ? rival : conflict);
}

/** Fails only once all have ended, so that the clean-up never races a write. */
async function allAfterSettling<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

async function ask(
  config: ClusterConfig,
  connection: ConnectionOptions,
  runs: CanaryRuns,
): Promise<ProbeResults> {
  const cloud = await openCloud(config, { ...connection, cache: undefined });
  const roleOf = async (name: string): Promise<string> =>
    (await cloud.observer.read(associationFact, `${CANARY_NAMESPACE}/${CANARY}-${name}`))?.roleArn ?? "";
  const [direct, ofStack, plan] = await Promise.all([
    roleOf("direct"),
    roleOf("stack"),
    runs.plan(probeConfig(config), "stack"),
  ]);
  const writes = plan.clusters.flatMap((cluster) =>
    cluster.plan.steps.flatMap(({ decision }) => decision.writes),
  );
  const creation = (writes as StackWrite[]).find((write) => write.op === "CreateStack");
  const [ofAssociations, ofStacks] = await Promise.all([
    askAboutAssociations(cloud, direct, ofStack),
    creation && askAboutStacks(cloud, creation),
  ]);
  return { ...ofAssociations, ...ofStacks };
}

/** The second delete finds what a stale read hid from the first, and shows that nothing is left. */
async function cleanUp(target: CanaryTarget, runs: CanaryRuns): Promise<CanaryStep> {
  const whole = wholeCanary(target);
  const first = await runs.delete(whole);
  const step = judgeStage(STAGES.cleanUp, [await runs.delete(whole)]);
  return hasFault([step]) ? step : { ...step, changes: judgeStage(STAGES.cleanUp, [first]).changes };
}
