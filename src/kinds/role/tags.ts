import { differingKeys, isEmpty } from "../../model/fields.ts";
import type { StringMap } from "../../model/json.ts";
import type { IamWrite } from "../iam/ops.ts";

/** CloudFormation refuses a tag with no value. */
export function stackTags(tags: StringMap): StringMap {
  return Object.fromEntries(Object.entries(tags).filter(([, value]) => value !== ""));
}

/** IAM ignores the case of a role's tag keys, so a key that `existing` has keeps that spelling. */
export function spelledAs(existing: StringMap, tags: StringMap): StringMap {
  const spellings = new Map(Object.keys(existing).map((key) => [key.toLowerCase(), key]));
  return Object.fromEntries(
    Object.entries(tags).map(([key, value]) => [spellings.get(key.toLowerCase()) ?? key, value]),
  );
}

export function tagWrites(role: string, live: StringMap, wanted: StringMap): IamWrite[] {
  const tags = differingKeys(live, spelledAs(live, wanted));
  return isEmpty(tags) ? [] : [{ op: "TagRole", role, tags }];
}
