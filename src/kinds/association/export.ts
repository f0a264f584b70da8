import { addressOf, splitWorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import { associationFields, roleMadeFor } from "../role/export.ts";
import { isMadeByFile } from "../service-account/export.ts";
import { annotatedRole, serviceAccountFact } from "../service-account/live.ts";
import { type ExportContext, leftOutIfForeign, ownerRemarks, userMarks } from "../common/export-draft.ts";
import { type Drafted, type Fields, item } from "../common/export-item.ts";
import type { LiveAssociation } from "./live.ts";

export function draftAssociations(draft: ExportContext): Drafted[] {
  const standalone = draft.live.associations.filter(({ addon }) => !addon);
  return mapTogether(standalone, (association) => associationItem(association, draft));
}

function associationItem(association: LiveAssociation, draft: ExportContext): Drafted {
  const { key, roleArn, tags } = association;
  const address = addressOf("pod-identity", key);
  const others = leftOutIfForeign(address, tags, draft);
  if (others) return others;

  const { namespace, name } = splitWorkloadKey(key);
  const account = attemptOr(() => draft.snapshot.get(serviceAccountFact, key), undefined);
  const creates = account && (isMadeByFile(account) || OWNER_MARK in account.labels);
  const form = (role: Fields, stated?: Fields): Fields => ({
    namespace,
    serviceAccountName: name,
    createServiceAccount: creates || undefined,
    ...role,
    targetRoleARN: association.targetRoleArn,
    disableSessionTags: association.disableSessionTags || undefined,
    policy: association.sessionPolicy,
    tags: stated,
  });
  const made = roleMadeFor(roleArn, (identity) => !identity.addon && identity.key === key, draft);
  const policies = made && associationFields(made, draft.cluster, false);
  const onBoth = userMarks(tags, (tag, value) => made?.tags?.[tag] === value);
  const migrated = samePrincipal(annotatedRole(account), roleArn);
  return item(
    "podIdentityAssociations",
    address,
    [
      ...(policies ? [form(policies, onBoth), form(policies)] : []),
      form({ roleARN: roleArn }, userMarks(tags)),
      form({ roleARN: roleArn }),
    ],
    {
      alsoAt: [addressOf("role", "pod-identity", key)],
      remarks: [
        ...ownerRemarks(tags, draft.owner),
        ...(migrated ? ["It has moved from IRSA, and its ServiceAccount still has the annotation."] : []),
      ],
    },
  );
}
