/* The rules over the fleet for a role that clusters share by `idrecon/share-roles-with`. */
import { clusterFact } from "../kinds/cluster/live.ts";
import { contentOf, grantsOf } from "../kinds/role/content.ts";
import { clustersOf, samePermissions } from "../kinds/role/sharers.ts";
import { statedAccount, workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig, RoleConfig } from "../model/config.ts";
import { scalarField } from "../model/fields.ts";
import type { Decision, RoleSharing, SharingEntry } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { hasWork, type Step, type StepId, stepId } from "../model/step.ts";
import type { ClusterSteps, FleetRuling, FleetView } from "./fleet.ts";
import { sharedRoleKey } from "./joining-roles.ts";

interface SharedRoleStep {
  plan: ClusterSteps;
  step: Step;
  sharing: RoleSharing;
}

type StepRuling = Omit<FleetRuling, "cluster" | "goal">;

/** A shared role's permissions change only where all of its users agree, and its holder is the last to go. */
export function judgeSharedPermissions(fleet: FleetView): FleetRuling[] {
  const moves = fleet.clusters.flatMap((plan) =>
    plan.steps.flatMap((step): SharedRoleStep[] => {
      const { sharing } = step.decision;
      return sharing && !step.decision.blocked ? [{ plan, step, sharing }] : [];
    }),
  );
  const byRole = groupBy(moves, ({ plan, sharing }) => sharedRoleKey(plan, sharing.role));
  return [...byRole.values()].flatMap((onRole) =>
    onRole.flatMap((move): FleetRuling[] => {
      const others = onRole.filter((other) => other !== move);
      const working = others.filter(({ step }) => hasWork(step.decision));
      const own = hasWork(move.step.decision) ? judgeMove(move, working, fleet.lasting) : undefined;
      const verdict = own?.blocked ? own : (dispute(move, others) ?? own);
      return verdict ? [{ cluster: move.plan.cluster, goal: move.step.id, ...verdict }] : [];
    }),
  );
}

/** Where one entry of the run asks for new permissions and another does not, both block, changed or not. */
function dispute({ plan, sharing }: SharedRoleStep, others: SharedRoleStep[]): StepRuling | undefined {
  if (!("stated" in sharing)) return undefined;
  const rivals = others.filter(
    ({ sharing: theirs }) =>
      "stated" in theirs &&
      [sharing, theirs].some(({ move }) => move === "changes" || move === "follows") &&
      !agree(theirs.stated, sharing.stated, plan),
  );
  if (rivals.length === 0) return undefined;
  const clusters = clustersOf(rivals.map((rival) => ({ cluster: rival.plan.config.name })));
  const message = `The role ${sharing.role} is shared with ${clusters}, whose file gives it other permissions. State the same ones in each file.`;
  return { blocked: { code: "role-shared", message } };
}

function judgeMove(move: SharedRoleStep, others: SharedRoleStep[], files: ClusterConfig[]): StepRuling {
  const { plan, sharing } = move;
  const leaving = others.filter((other) => other.sharing.move === "leaves");
  const stays = ({ cluster, address }: SharingEntry): boolean =>
    !leaving.some((other) => other.plan.config.name === cluster && other.step.goal.address === address);

  switch (sharing.move) {
    case "changes": {
      const disagreeing = sharing.others.filter(stays).filter(({ cluster }) => {
        const stated = statedOn(cluster, sharing.role, plan, files);
        return stated.length === 0 || stated.some((role) => !agree(role, sharing.stated, plan));
      });
      if (disagreeing.length === 0) return { needs: leaving.map(idOf) };
      const message = `The role ${sharing.role} is shared with ${clustersOf(disagreeing)}, whose permissions would change too. Make the same change in each file, and apply them in one run.`;
      return { blocked: { code: "role-shared", message } };
    }
    case "follows": {
      const leader = others.find(
        (other) => other.plan.config.name === sharing.holder && leads(other.sharing, sharing.stated, plan),
      );
      return leader ? { needs: [idOf(leader)] } : { blocked: sharing.refusal };
    }
    case "releases":
      return { needs: leaving.map(idOf), instead: sharing.others.some(stays) ? undefined : sharing.alone };
    case "creates":
      return judgeCreation(move, sharing.stated, others);
    default:
      return {};
  }
}

/** Whether the holder's step leaves the role as `stated`, or leaves it to that entry's cluster alone. */
function leads(holders: RoleSharing, stated: RoleConfig, plan: ClusterSteps): boolean {
  if (holders.move === "releases") return holders.others.every(({ cluster }) => cluster === plan.config.name);
  return (holders.move === "changes" || holders.move === "keeps") && agree(holders.stated, stated, plan);
}

/** Of two clusters that would both make the role, the one that the annotation names does, and the other joins it. */
function judgeCreation(
  { plan, step, sharing: { role } }: SharedRoleStep,
  stated: RoleConfig,
  others: SharedRoleStep[],
): StepRuling {
  const names = (from: ClusterSteps, to: ClusterSteps): boolean =>
    from.config.sharesRolesWith === to.config.name;
  const partners = others.filter(
    (other) => other.plan !== plan && (names(plan, other.plan) || names(other.plan, plan)),
  );
  const rival = partners.find(({ sharing }) => "stated" in sharing && !agree(sharing.stated, stated, plan));
  if (!rival) {
    // Those that both have the annotation go by name, so that no two wait for each other.
    const goesFirst = ({ plan: { config } }: SharedRoleStep): boolean =>
      !config.sharesRolesWith || (Boolean(plan.config.sharesRolesWith) && config.name < plan.config.name);
    const earlier = partners.filter(goesFirst);
    const maker = earlier[0]?.plan.config.name;
    return { needs: earlier.map(idOf), instead: maker ? asJoining(step.decision, maker) : undefined };
  }
  const message = `The role ${role} would be shared with ${rival.plan.config.name}, which gives it other permissions. State the same ones in both files.`;
  return { blocked: { code: "role-shared", message } };
}

/** The creation as it will turn out, with no stack or tags of its own. Undefined if it says so already. */
function asJoining(creation: Decision, maker: string): Decision | undefined {
  if (creation.fields.some(({ path }) => path === "sharedWith")) return undefined;
  const kept = creation.fields.filter(({ path }) => path !== "stack" && !path.startsWith("tags"));
  const fields = [...scalarField("sharedWith", undefined, maker), ...kept];
  return { ...creation, reason: `joins the role that ${maker} makes`, fields };
}

/** What the entries with a `roleName` state in the file of a neighbouring cluster. */
function statedOn(cluster: string, role: string, plan: ClusterSteps, files: ClusterConfig[]): RoleConfig[] {
  return files
    .filter(({ name, region }) => name === cluster && region === plan.config.region)
    .filter((config) => (statedAccount(config) ?? plan.account) === plan.account)
    .flatMap(workloadRoles)
    .flatMap((choice) => ("make" in choice ? [choice.make] : []))
    .filter(({ roleName }) => roleName?.toLowerCase() === role.toLowerCase());
}

function agree(left: RoleConfig, right: RoleConfig, { snapshot }: ClusterSteps): boolean {
  const cluster = snapshot.get(clusterFact);
  return samePermissions(
    contentOf(grantsOf(left), [], cluster, ""),
    contentOf(grantsOf(right), [], cluster, ""),
  );
}

function idOf({ plan, step }: SharedRoleStep): StepId {
  return stepId(plan.cluster, step.id);
}
