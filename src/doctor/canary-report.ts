import type { Link, LinkStatus } from "../inspect/link.ts";
import type { Code } from "../model/codes/index.ts";
import type { AuthenticationMode } from "../model/config.ts";
import { sortedSet } from "../model/json.ts";
import type { Action, Change, Result } from "../model/plan.ts";
import { CANARY } from "./canary-config.ts";

/** What AWS does not document. idrecon is built to be right whichever way an account answers. */
export const QUESTIONS = {
  "list-lags": "Is a new association missing from the first List?",
  "describe-lags": "Is a new association missing from the first Describe?",
  "no-op-update-fails": "Is an association update that changes nothing an error?",
  "omitted-policy-kept": "Does an update that omits the session policy keep it?",
  "omitted-session-tags-kept": "Does an update that omits disableSessionTags keep it?",
  "empty-policy-clears": "Does an empty session policy clear the one that is set?",
  "replay-ignores-parameters":
    "Does an EKS token that is reused with other parameters give the first answer?",
  "replay-returns-deleted": "Does a replayed EKS token give an object that was deleted since?",
  "stack-replay-succeeds": "Does an identical CreateStack with the same token succeed?",
  throttled: "Was any call of this run throttled?",
  "node-groups": "Which groups do the node types of access entry get?",
  "mode-switch-creates-entries": "Does the mode switch make entries for existing nodes?",
  "addon-associations-drop-role": "Does UpdateAddon with associations drop the IRSA role?",
};

export type QuestionId = keyof typeof QUESTIONS;

/** To ask these would grant a node's access, or change the mode or an add-on. */
const HARMFUL: QuestionId[] = ["node-groups", "mode-switch-creates-entries", "addon-associations-drop-role"];

/** A string is the message of the failure that kept a question from being answered. */
export type ProbeResults = Partial<Record<QuestionId, boolean | string>>;

export interface CanaryStep extends Link {
  changes?: Change[];
}

export interface CanaryRun {
  region: string;
  mode?: AuthenticationMode;
  steps: CanaryStep[];
  answers: ProbeResults;
}

export interface ProbeAnswer {
  id: QuestionId;
  question: string;
  answer: "yes" | "no" | "unknown" | "not-asked";
  faults: string[];
}

export interface RedactedStep {
  name: string;
  status: LinkStatus;
  code?: Code;
  faults: string[];
  changes: { object: string; action: Action; result?: Result; blocked?: Code }[];
}

/** A run with every message left out, so that it can be published. */
export interface RedactedRun {
  region: string;
  mode?: AuthenticationMode;
  steps: RedactedStep[];
  questions: ProbeAnswer[];
}

/** The parts of a message that are AWS's and Kubernetes' own vocabulary. */
const FAULTS = [
  /\b(?:eks|iam|sts|cloudformation):[A-Z][A-Za-z]+ failed(?:: [A-Z][A-Za-z]+(?=: ))?/g,
  /\bnot authorized to perform: (?:eks|iam|sts|cloudformation):[A-Z][A-Za-z]+/g,
  /\bended in [A-Z_]+_(?:COMPLETE|FAILED)\b/g,
  /\bHandlerErrorCode: [A-Za-z]+/g,
  /\bKubernetes (?:GET|POST|PATCH|DELETE)(?= \S+ failed)/g,
  /\bfailed: \d{3}(?= )/g,
];

/** Any other address is reduced to its kind. */
const OWN_ADDRESS = new RegExp(`^[a-z/-]+/${CANARY}-[a-z]+$`);

function faultsIn(texts: string[]): string[] {
  return sortedSet(texts.flatMap((text) => FAULTS.flatMap((pattern) => text.match(pattern) ?? [])));
}

export function answersOf(answers: ProbeResults): ProbeAnswer[] {
  return (Object.keys(QUESTIONS) as QuestionId[]).map((id) => {
    const given = answers[id];
    const asked = { id, question: QUESTIONS[id], faults: typeof given === "string" ? faultsIn([given]) : [] };
    if (typeof given === "boolean") return { ...asked, answer: given ? "yes" : "no" };
    return { ...asked, answer: HARMFUL.includes(id) ? "not-asked" : "unknown" };
  });
}

/** Messages are left out whole: a server may put any name in one, so none can be made safe by hiding the known ones. */
export function redactedRun({ region, mode, steps, answers }: CanaryRun): RedactedRun {
  return {
    region,
    mode,
    steps: steps.map(({ name, status, code, message, details = [], changes = [] }) => ({
      name,
      status,
      code,
      faults: status === "ok" ? [] : faultsIn([message, ...details]),
      changes: changes.map(({ address, action, result, blocked }) => ({
        object: OWN_ADDRESS.test(address) ? address : address.replace(/\/.*/, ""),
        action,
        result,
        blocked: blocked?.code,
      })),
    })),
    questions: answersOf(answers),
  };
}
