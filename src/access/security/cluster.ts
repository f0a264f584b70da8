/* Risks in who holds what in Kubernetes. */
import { type Address, addressOf } from "../../model/address.ts";
import { parsePrincipal, withoutRolePath } from "../../model/arn.ts";
import { grantTexts } from "../../model/grant-text.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr } from "../../model/snapshot.ts";
import type { AccessPath, Allowed, Answer, Subject } from "../ask/answer.ts";
import { ANONYMOUS, type Holder, subjectOfHolder } from "../ask/holders.ts";
import { indirectlyAllowed } from "../ask/indirect.ts";
import { grantSteps, pathThrough } from "../ask/kubernetes.ts";
import { answersOf } from "../ask/who-can.ts";
import { isAdminGrant, makesAdmin } from "../kubernetes/grants.ts";
import { abilitiesOf, kubernetesRisks } from "../kubernetes/risks.ts";
import { accessOf } from "../sign-in.ts";
import type { World } from "../world.ts";
import { pathText, risk } from "./finding.ts";

/** It gives only the version and the health checks, and Kubernetes binds it for everyone. */
const PUBLIC_ROLE = "system:public-info-viewer";

function addressOfSubject({ kind, subject }: Subject, world: World): Address | undefined {
  if (kind === "service-account") return addressOf(kind, subject);
  if (kind !== "principal") return undefined;
  const byEntry = attemptOr(() => accessOf(world, subject)?.via === "entry", true);
  return byEntry ? addressOf("access-entry", subject) : addressOf("aws-auth", withoutRolePath(subject));
}

function nameOf({ kind, subject }: Subject): string {
  const nouns = {
    principal: "",
    "service-account": "The ServiceAccount ",
    user: "The user ",
    group: "The group ",
  };
  return nouns[kind] + subject;
}

export function anonymousFindings(holders: Holder[]): Finding[] {
  const isPublic = ({ source }: KubernetesGrant): boolean =>
    source.type === "binding" && source.role.kind === "ClusterRole" && source.role.name === PUBLIC_ROLE;
  return holders
    .filter(({ subject }) => ANONYMOUS.includes(subject))
    .flatMap(({ subject, grants }) =>
      grants
        .filter((grant) => !isPublic(grant))
        .map((grant) =>
          risk(
            "anonymous-access",
            undefined,
            `Whoever reaches the API server has access with no credentials: ${pathText([subject, ...grantSteps(grant)])}.`,
            `Remove ${subject} from that binding.`,
          ),
        ),
    );
}

export function iamUserFindings(holders: Holder[], world: World): Finding[] {
  return holders
    .filter(({ kind, subject }) => kind === "principal" && parsePrincipal(subject)?.type === "user")
    .map((holder) =>
      risk(
        "iam-user",
        addressOfSubject(holder, world),
        `The IAM user ${holder.subject}, whose keys do not expire, gets in by ${holder.steps[0] ?? "an entry or a row"}.`,
        "Give the access to a role, such as one of IAM Identity Center's, and remove the user's.",
      ),
    );
}

export function unknownPolicyFindings(holders: Holder[], world: World): Finding[] {
  return holders
    .filter(({ builtIn, grants }) => !builtIn && !makesAdmin(grants))
    .flatMap((holder): Finding[] => {
      const unpublished = holder.grants.filter(
        ({ source, unknown }) => source.type === "access-policy" && unknown,
      );
      if (unpublished.length === 0) return [];
      const message = `It is not known whether ${holder.subject} can become a cluster admin: AWS has not published the rules of ${grantTexts(unpublished).join(" and ")}.`;
      return [
        { code: "unpublished-policy", severity: "info", address: addressOfSubject(holder, world), message },
      ];
    });
}

function pathsToAdmin(holder: Holder, world: World): AccessPath[] {
  return holder.grants.flatMap((grant): AccessPath[] => {
    const path = pathThrough(holder, grant);
    if (isAdminGrant(grant)) return [path];
    if (!kubernetesRisks(grant, world.mode).includes("escalation")) return [];
    const [ability = ""] = abilitiesOf(grant, world.mode).filter((item) => item !== "read Secrets");
    const place = /pods|ServiceAccounts|anything/.test(ability) ? " in kube-system" : "";
    return [{ ...path, via: [...path.via, `can ${ability}${place}`], indirect: true }];
  });
}

/**
 * `audit` itself lists the principals that are admins, so of the direct ones only ServiceAccounts are reported here.
 * `throughAws` have findings of their own, and count here for whoever can act as one of them.
 */
export function adminFindings(holders: Holder[], throughAws: Allowed[], world: World): Finding[] {
  const allowed = holders.map(
    (holder): Allowed => ({ ...subjectOfHolder(holder), paths: pathsToAdmin(holder, world) }),
  );
  // Any node may come to run an admin's pod, and unknown rules have a finding of their own.
  const others = holders
    .filter(({ grants }) => !makesAdmin(grants))
    .map((holder) => ({
      ...holder,
      grants: holder.grants.filter(({ source, unknown }) => source.type !== "node" && !unknown),
    }));
  const mappedSubjects = new Set(holders.filter(({ mapped }) => mapped).map(({ subject }) => subject));

  const findingOf = (answer: Answer): Finding[] => {
    const { kind, verdict, via, reason } = answer;
    const address = addressOfSubject(answer, world);
    if (verdict === "allowed") {
      if (kind !== "service-account") return [];
      const message = `${nameOf(answer)} is a cluster admin: ${pathText(via)}.`;
      return [{ code: "cluster-admin", severity: "info", address, message, fix: "Check that it should be." }];
    }
    const message = `${nameOf(answer)} can become a cluster admin: ${pathText(via)}${reason ? `, but ${reason}` : ""}.`;
    const fix = "Narrow the first grant on that path to what it needs, or count it among the admins.";
    return [risk("indirect-admin", address, message, fix)];
  };
  return answersOf([...allowed, ...indirectlyAllowed([...allowed, ...throughAws], others)])
    .filter(({ builtIn, subject }) => !builtIn && !mappedSubjects.has(subject))
    .flatMap(findingOf);
}
