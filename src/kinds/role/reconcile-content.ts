import { samePolicy, sameStatements } from "../../iam/canonical.ts";
import { hasIntrinsics } from "../../iam/intrinsics.ts";
import type { Address } from "../../model/address.ts";
import type { RoleContent } from "../../model/effect.ts";
import { dictionary, type JsonObject, sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import type { IamWrite } from "../iam/ops.ts";
import { USUAL_MANAGED_LIMIT } from "./checks.ts";
import { without } from "./content.ts";

/** The parts of a live role that its stack, or our record on it, accounts for. */
export interface DeclaredParts {
  managed: string[];
  inlineNames: string[];
  hasBoundary: boolean;
}

export function partsOf({ managed, inline, boundary }: RoleContent): DeclaredParts {
  return { managed, inlineNames: Object.keys(inline), hasBoundary: Boolean(boundary) };
}

export interface ContentPlan {
  target: RoleContent;
  findings: Finding[];
}

/** What the role should hold: what the file wants, and what others added unless that is being pruned. */
export function planContent(
  address: Address,
  states: { live: RoleContent; declared: DeclaredParts; wanted: RoleContent; outsideTrust: JsonObject[] },
  pruneOutside: boolean,
): ContentPlan {
  const { live, declared, wanted } = states;
  const outsideManaged = pruneOutside ? [] : without(live.managed, [...declared.managed, ...wanted.managed]);
  const accountedFor = [...declared.inlineNames, ...Object.keys(wanted.inline)];
  const outsideInline = Object.entries(live.inline).filter(
    ([name]) => !pruneOutside && !accountedFor.includes(name),
  );
  // Removing a boundary widens a role, so not even --prune takes one that somebody else set.
  const outsideBoundary = wanted.boundary === undefined && !declared.hasBoundary ? live.boundary : undefined;

  const outside = [
    ...outsideManaged,
    ...outsideInline.map(([name]) => `the inline policy ${name}`),
    ...(outsideBoundary ? [`the boundary ${outsideBoundary}`] : []),
  ];
  const findings: Finding[] = [];
  if (outside.length > 0) {
    const hasPolicies = outsideManaged.length + outsideInline.length > 0;
    const pruning = " --prune --owner NAME detaches such policies from a role that has that owner's mark.";
    findings.push({
      code: "outside-policy",
      severity: "warning",
      address,
      message: `The role also has ${outside.join(", ")}, which the file does not give it. That stays.`,
      fix: `Add it to the file, or remove it in IAM.${hasPolicies ? pruning : ""}`,
    });
  }
  if (states.outsideTrust.length > 0) {
    findings.push({
      code: "outside-trust",
      severity: "warning",
      address,
      message: `The role has trust that the file does not give it, which stays: ${JSON.stringify(states.outsideTrust)}`,
      fix: "Remove it in IAM if it is not meant to be there.",
    });
  }
  const target = {
    trust: wanted.trust,
    managed: sortedSet([...wanted.managed, ...outsideManaged]),
    inline: dictionary([...outsideInline, ...Object.entries(wanted.inline)]),
    boundary: wanted.boundary ?? outsideBoundary,
  };
  return { target, findings };
}

/** The IAM calls that take a role from `live` to `target`, grants first. */
export function iamWrites(role: string, live: RoleContent, target: RoleContent): IamWrite[] {
  const attach = without(target.managed, live.managed).map(
    (arn): IamWrite => ({ op: "AttachPolicy", role, arn }),
  );
  const detach = without(live.managed, target.managed).map(
    (arn): IamWrite => ({ op: "DetachPolicy", role, arn }),
  );
  const put = Object.entries(target.inline)
    .filter(([name, document]) => !live.inline[name] || !samePolicy(live.inline[name], document))
    .map(([name, document]): IamWrite => ({ op: "PutInlinePolicy", role, name, document }));
  const dropped = without(Object.keys(live.inline), Object.keys(target.inline));
  // A role at its quota has no room for the new policy beside the old one.
  const room = Math.max(USUAL_MANAGED_LIMIT - live.managed.length, 0);
  const makingRoom = detach.splice(0, Math.max(attach.length - room, 0));

  const writes: IamWrite[] = [];
  if (target.boundary && target.boundary !== live.boundary)
    writes.push({ op: "SetBoundary", role, arn: target.boundary });
  if (!sameStatements(live.trust, target.trust)) writes.push({ op: "SetTrust", role, trust: target.trust });
  writes.push(...put, ...makingRoom, ...attach, ...detach);
  writes.push(...dropped.map((name): IamWrite => ({ op: "DeleteInlinePolicy", role, name })));
  if (live.boundary && !target.boundary) writes.push({ op: "RemoveBoundary", role });
  return writes;
}

/** Uses the live document wherever the template's has functions that only CloudFormation can evaluate. */
export function withLiveWhereUnknown(target: RoleContent, live: RoleContent): RoleContent {
  const inline = Object.entries(target.inline).map(([name, document]): [string, JsonObject] => [
    name,
    hasIntrinsics(document) ? (live.inline[name] ?? document) : document,
  ]);
  return { ...target, inline: dictionary(inline) };
}

export function bare(content: Pick<RoleContent, "trust" | "boundary">): RoleContent {
  return { trust: content.trust, boundary: content.boundary, managed: [], inline: dictionary() };
}

/** The live role without the policies that were added outside its stack. */
export function onlyDeclared(live: RoleContent, declared: RoleContent): RoleContent {
  return {
    ...live,
    managed: live.managed.filter((arn) => declared.managed.includes(arn)),
    inline: dictionary(Object.entries(live.inline).filter(([name]) => name in declared.inline)),
  };
}
