import type { StringMap } from "../model/json.ts";

/** The limit of IAM, EKS and CloudFormation alike. */
export const MAX_TAGS = 50;

const IAM_TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

/** The keys of the tags that IAM refuses on a role, each with the words that follow "The tag KEY". */
export function refusedRoleTags(tags: StringMap): [key: string, fault: string][] {
  const lowerKeys = new Set<string>();
  return Object.entries(tags).flatMap(([key, value]): [string, string][] => {
    const repeats = lowerKeys.has(key.toLowerCase());
    lowerKeys.add(key.toLowerCase());
    if (repeats)
      return [[key, "repeats another in a different letter case, which IAM refuses on a role. Keep one."]];
    if (IAM_TAG_TEXT.test(key + value)) return [];
    return [[key, "has a character that IAM refuses on a role. Use letters, digits, spaces and _.:/=+-@"]];
  });
}
