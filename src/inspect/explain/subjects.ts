/* Resolves an ARN or a name to the subjects whose links are to be checked. */
import { rbacSteps } from "../../access/ask/kubernetes.ts";
import { type NameMatches, searchName } from "../../access/ask/search.ts";
import { pathText } from "../../access/security/finding.ts";
import { isForWorkloads, workloadsWithRole } from "../../access/workload/live-bindings.ts";
import { liveWorld } from "../../access/world.ts";
import { EDIT_AWS_AUTH } from "../../kinds/aws-auth/live.ts";
import { nodeGroupsFact } from "../../kinds/cluster/live.ts";
import { parsePrincipal, samePrincipal } from "../../model/arn.ts";
import { type FailedRead, withFailures } from "../../model/failed-reads.ts";
import { identityText } from "../../model/grant-text.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { READ_AGAIN } from "../gaps.ts";
import { broken, type Link, NOT_CHECKED, note, ok, warning } from "../link.ts";
import { isListed } from "../principal/chain.ts";
import type { Subject } from "./target.ts";

export interface SubjectLookup {
  subjects: Subject[];
  /** What the look-up itself has to say. */
  links: Link[];
}

const asWorkload = (name: string): Subject => ({ kind: "service-account", name });
const asPrincipal = (name: string): Subject => ({ kind: "principal", name });

function unreadLinks(name: string, failures: FailedRead[]): Link[] {
  const messages = new Set(failures.map(({ error }) => error.message));
  return [...messages]
    .slice(0, 5)
    .map((message) => ({ name, status: NOT_CHECKED, code: NOT_CHECKED, message }));
}

/** A person's checklist holds without these reads, but a target role cannot be told from a person's. */
function workloadsNotRead(failures: FailedRead[]): Link[] {
  return failures.slice(0, 1).map(({ error }) => ({
    name: "Workloads",
    ...note(
      "workloads-not-read",
      `It is not known whether a workload has this role. ${error.message}`,
      READ_AGAIN,
    ),
  }));
}

/** An instance's session in a pod's error means that the pod got no role of its own. */
function nodeLinks(arn: string, snapshot: Snapshot): Link[] {
  if (!/:assumed-role\/.+\/i-[0-9a-f]+$/.test(arn)) return [];
  if (!attemptOr(() => snapshot.get(nodeGroupsFact), []).some(({ roleArn }) => samePrincipal(roleArn, arn)))
    return [];
  const message =
    "This is a node's session. A pod that has it got no role of its own, or its SDK did not use that role.";
  return [
    {
      name: "Workloads",
      ...note("node-session", message, "Explain the pod's ServiceAccount, as <namespace>/<name>."),
    },
  ];
}

/** A role's ARN stands for the workloads that have it, and for itself if it has an entry or a row, or no workload. */
export function subjectsOfArn(arn: string, snapshot: Snapshot): SubjectLookup {
  const itself = { subjects: [asPrincipal(arn)], links: nodeLinks(arn, snapshot) };
  if (parsePrincipal(arn)?.type !== "role") return itself;
  const listed = attemptOr(() => isListed(arn, snapshot), undefined);
  const forWorkloads = attemptOr(() => isForWorkloads(arn, snapshot), false);
  if (listed && !forWorkloads) return itself;

  const [keys, failures] = withFailures(snapshot, (watched) => workloadsWithRole(arn, liveWorld(watched)));
  if (keys.length === 0 && (listed || !forWorkloads))
    return { ...itself, links: [...itself.links, ...workloadsNotRead(failures)] };
  const links = unreadLinks("Workloads", failures);
  if (keys.length > 0) links.push({ name: "Workloads", ...ok(`The role is given to ${someOf(keys, 20)}.`) });
  if (links.length === 0) {
    const message = "The role is made for workloads, and no ServiceAccount of this cluster is given it.";
    const fix =
      "Check the cluster's name. A pod from before the role was taken away keeps its credentials for a while.";
    links.push({ name: "Workloads", ...broken("no-access", message, fix) });
  }
  return { subjects: [...(listed === false ? [] : itself.subjects), ...keys.map(asWorkload)], links };
}

function bindingLinks({ bindings }: NameMatches): Link[] {
  return bindings.map(({ binding, subject: as }) => {
    const fix = "Whoever signs in under that name has it. To end that, take the name out of the binding.";
    return {
      name: "RBAC",
      ...warning("named-in-binding", `${pathText([identityText(as), ...rbacSteps(binding)])}.`, fix),
    };
  });
}

export function subjectsOfName(name: string, snapshot: Snapshot): SubjectLookup {
  const [matches, failures] = withFailures(snapshot, (watched) => searchName(name, liveWorld(watched)));
  const subjects = [...matches.principals.map(asPrincipal), ...matches.workloads.map(asWorkload)];
  const accounts = matches.accounts.map((account) => ({
    name: "aws-auth",
    ...warning(
      "whole-account",
      `mapAccounts lets every role and user of the account ${account} sign in, whatever its name.`,
      "Check in that account's IAM that it is gone.",
    ),
  }));
  const unparsable = matches.unparsable.map((fault) => ({
    name: "aws-auth",
    ...warning(
      "aws-auth-unparsable",
      `A part of aws-auth cannot be searched, and its rows will count again once it parses: ${fault}.`,
      `Repair it with ${EDIT_AWS_AUTH}.`,
    ),
  }));
  const links = [...unreadLinks("Search", failures), ...bindingLinks(matches), ...accounts, ...unparsable];
  if (subjects.length + links.length > 0) return { subjects, links };
  const message = `No access entry, aws-auth row, binding or workload has the name ${name}.`;
  return { subjects, links: [{ name: "Search", status: "broken", code: "no-access", message }] };
}
