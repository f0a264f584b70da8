/* The rules over the fleet for a role that clusters share by `idrecon/share-roles-with`. */
import { clusterFact } from "../kinds/cluster/live.ts";
import { contentOf, grantsOf } from "../kinds/role/content.ts";
import { clustersOf, samePermissions } from "../kinds/role/sharers.ts";
import { statedAccount, workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig, RoleConfig } from "../model/config.ts";
import { scalarField } from "../model/fields.ts";
import type { Decision, SharingEntry, Sharing } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { hasWork, type Step, type StepId, stepId } from "../model/step.ts";
import type { ClusterSteps, FleetView, Ruling } from "./fleet.ts";
import { sharedRoleKey } from "./joining-roles.ts";

interface Move {
  home: ClusterSteps;
  step: Step;
  sharing: Sharing;
}

type Verdict = Omit<Ruling, "cluster" | "goal">;

/** A shared role's permissions change only where all of its users agree, and its holder is the last to go. */
export function sharersAgree(fleet: FleetView): Ruling[] {
  const moves = fleet.clusters.flatMap((home) =>
    home.steps.flatMap((step): Move[] => {
      const { sharing } = step.decision;
      return sharing && hasWork(step.decision) ? [{ home, step, sharing }] : [];
    }),
  );
  const byRole = groupBy(moves, ({ home, sharing }) => sharedRoleKey(home, sharing.role));
  return [...byRole.values()].flatMap((onRole) =>
    onRole.map((move) => ({
      cluster: move.home.cluster,
      goal: move.step.id,
      ...judgeMove(
        move,
        onRole.filter((other) => other !== move),
        fleet.lasting,
      ),
    })),
  );
}

function judgeMove(move: Move, others: Move[], files: ClusterConfig[]): Verdict {
  const { home, sharing } = move;
  const leaving = others.filter((other) => other.sharing.move === "leaves");
  const stays = ({ cluster, address }: SharingEntry): boolean =>
    !leaving.some((other) => other.home.config.name === cluster && other.step.goal.address === address);

  switch (sharing.move) {
    case "changes": {
      const dissenting = sharing.others.filter(stays).filter(({ cluster }) => {
        const stated = statedOn(cluster, sharing.role, home, files);
        return stated.length === 0 || stated.some((role) => !agree(role, sharing.stated, home));
      });
      if (dissenting.length === 0) return { needs: leaving.map(idOf) };
      const message = `The role ${sharing.role} is shared with ${clustersOf(dissenting)}, whose permissions would change too. Make the same change in each file, and apply them in one run.`;
      return { blocked: { code: "role-shared", message } };
    }
    case "follows": {
      const leader = others.find(
        (other) => other.home.config.name === sharing.holder && leads(other.sharing, sharing.stated, home),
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
function leads(holders: Sharing, stated: RoleConfig, home: ClusterSteps): boolean {
  if (holders.move === "releases") return holders.others.every(({ cluster }) => cluster === home.config.name);
  return (holders.move === "changes" || holders.move === "keeps") && agree(holders.stated, stated, home);
}

/** Of two clusters that would both make the role, the one that the annotation names does, and the other joins it. */
function judgeCreation({ home, step, sharing: { role } }: Move, stated: RoleConfig, others: Move[]): Verdict {
  const names = (from: ClusterSteps, to: ClusterSteps): boolean =>
    from.config.sharesRolesWith === to.config.name;
  const partners = others.filter(
    (other) => other.home !== home && (names(home, other.home) || names(other.home, home)),
  );
  const rival = partners.find(({ sharing }) => "stated" in sharing && !agree(sharing.stated, stated, home));
  if (!rival) {
    // Those that both have the annotation go by name, so that no two wait for each other.
    const goesFirst = ({ home: { config } }: Move): boolean =>
      !config.sharesRolesWith || (Boolean(home.config.sharesRolesWith) && config.name < home.config.name);
    const earlier = partners.filter(goesFirst);
    const maker = earlier[0]?.home.config.name;
    return { needs: earlier.map(idOf), instead: maker ? asJoining(step.decision, maker) : undefined };
  }
  const message = `The role ${role} would be shared with ${rival.home.config.name}, which gives it other permissions. State the same ones in both files.`;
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
function statedOn(cluster: string, role: string, home: ClusterSteps, files: ClusterConfig[]): RoleConfig[] {
  return files
    .filter(({ name, region }) => name === cluster && region === home.config.region)
    .filter((config) => (statedAccount(config) ?? home.account) === home.account)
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

function idOf({ home, step }: Move): StepId {
  return stepId(home.cluster, step.id);
}
