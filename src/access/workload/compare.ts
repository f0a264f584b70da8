import { narrowedTo, partsOf, statementCovers, statementsMayOverlap } from "../../iam/coverage.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { AwsGrant, AwsLimit } from "../../model/aws-grant.ts";
import { groupBy } from "../../model/group.ts";
import { type JsonObject, stableJson } from "../../model/json.ts";

/** What `grants` give and `others` cannot be shown to give, each statement cut down to what is new. */
export function awsGrantsBeyond(grants: AwsGrant[], others: AwsGrant[]): AwsGrant[] {
  const bySubject = groupBy(others, ({ subject }) => subject);
  const outcomes = grants.map((grant) => {
    const peers = (bySubject.get(grant.subject) ?? []).filter((other) => holdsWhenever(other, grant));
    const beyond = grant.statement
      ? statementBeyond(grant, grant.statement, peers)
      : wholeBeyond(grant, peers);
    return { grant, beyond, cut: peers.length > 0 && beyond[0] !== grant };
  });
  const policyOf = ({ subject, policy }: AwsGrant): string => `${subject} ${policy}`;
  const had = new Set(others.map(policyOf));
  // A policy that the other side lacks is new as a whole, even where some of its statements are not.
  const cut = new Set(outcomes.filter((item) => item.cut).map(({ grant }) => policyOf(grant)));
  return outcomes.flatMap(({ beyond }) =>
    beyond.map((grant) => {
      const policy = policyOf(grant);
      return grant.statement && !grant.lifted && had.has(policy) && cut.has(policy)
        ? { ...grant, partial: true }
        : grant;
    }),
  );
}

/** Whether `other` is open to the subject in every case in which `grant` is. */
function holdsWhenever(other: AwsGrant, grant: AwsGrant): boolean {
  if (other.statement && other.unknown !== undefined && other.unknown !== grant.unknown) return false;
  const dependsOnTags =
    other.sessionTags !== grant.sessionTags &&
    /aws:principaltag/i.test(JSON.stringify([other.statement, other.limits]));
  if (dependsOnTags && Boolean(other.sessionTags) !== Boolean(grant.sessionTags)) return false;

  const [theirs, ...theirDenies] = other.trust ?? [];
  const [ours, ...ourDenies] = grant.trust ?? [];
  if (!theirs || !ours) return !theirs;
  return (
    statementCovers(theirs, ours) && theirDenies.every((deny) => ourDenies.some((item) => same(item, deny)))
  );
}

function same(left: unknown, right: unknown): boolean {
  return left === right || stableJson(left) === stableJson(right);
}

/** A grant with no statement (the use of a role, or an unread policy) is covered only by one of the same sort. */
function wholeBeyond(grant: AwsGrant, peers: AwsGrant[]): AwsGrant[] {
  const isUse = ({ statement, policy }: AwsGrant): boolean => !statement && policy === undefined;
  const alike = peers.filter((other) => {
    if (!isUse(grant)) return !other.statement && other.policy === grant.policy;
    // The use of a role that could be read says nothing of what an unreadable one gives.
    return (
      isUse(other) &&
      (other.unknown === undefined) === (grant.unknown === undefined) &&
      isRoleOf(other, grant)
    );
  });
  const lifted = alike.map((other) =>
    other.limits.filter((limit) => !grant.limits.some((own) => same(own, limit))),
  );
  if (lifted.some((limits) => limits.length === 0)) return [];
  return [lifted[0] ? { ...grant, lifted: lifted[0] } : grant];
}

/** A role that was yet to be made stands for whatever ARN it then got. */
function isRoleOf(other: AwsGrant, { role }: AwsGrant): boolean {
  if (typeof role !== "string") return same(other.role, role);
  if (typeof other.role === "object") return !samePrincipal(other.replaces, role);
  return samePrincipal(other.role, role);
}

function statementBeyond(grant: AwsGrant, statement: JsonObject, peers: AwsGrant[]): AwsGrant[] {
  const spelling = JSON.stringify(statement);
  const isTwin = (other: AwsGrant): boolean =>
    (other.statement === statement || JSON.stringify(other.statement) === spelling) &&
    same(other.limits, grant.limits);
  if (peers.some(isTwin)) return [];
  const related = peers.filter(
    (other) => other.statement && statementsMayOverlap(other.statement, statement),
  );
  if (related.length === 0 && grant.limits.length === 0) return [grant];

  const parts = partsOf(statement);
  const fresh = parts
    .filter((part) => !grant.limits.some((limit) => rulesOut(limit, part)))
    .flatMap((part) => {
      const lifted = related
        .filter((other) => other.statement && statementCovers(other.statement, part))
        .map((other) => other.limits.filter((limit) => !isKept(limit, part, grant.limits)));
      return lifted.some((limits) => limits.length === 0) ? [] : [{ part, lifted: lifted[0] }];
    });
  if (fresh.length === parts.length && fresh.every(({ lifted }) => !lifted)) return [grant];
  return [...groupBy(fresh, ({ lifted }) => stableJson(lifted)).values()].map((group) => ({
    ...grant,
    statement: narrowedTo(
      statement,
      group.map(({ part }) => part),
    ),
    lifted: group[0]?.lifted,
  }));
}

/** Whether a limit leaves nothing of this part of a statement. */
export function rulesOut({ type, statements }: AwsLimit, part: JsonObject): boolean {
  if (!statements) return false;
  if (type === "deny") return statements.some((deny) => statementCovers(deny, part));
  return !statements.some((allow) => statementsMayOverlap(allow, part));
}

/** Whether all that `limit` withholds of a part is withheld by `limits` too. */
function isKept(limit: AwsLimit, part: JsonObject, limits: AwsLimit[]): boolean {
  const { type, statements } = limit;
  if (!statements) return limits.some((own) => own.type === type && own.name === limit.name);
  const coveredBy = (outers: JsonObject[]) => (inner: JsonObject) =>
    partsOf(inner)
      .filter((piece) => statementsMayOverlap(piece, part))
      .every((piece) => outers.some((outer) => statementCovers(outer, piece)));
  if (type === "deny") {
    return statements.every(
      coveredBy(limits.flatMap((own) => (own.type === "deny" ? (own.statements ?? []) : []))),
    );
  }
  if (coveredBy(statements)(part)) return true;
  return limits.some((own) => own.type !== "deny" && own.statements?.every(coveredBy(statements)));
}
