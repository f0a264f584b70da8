import type { StringMap } from "../model/json.ts";

interface Tag {
  Key: string | undefined;
  Value: string | undefined;
}

export function fromTagList(tags: Tag[] | undefined): StringMap {
  return Object.fromEntries((tags ?? []).map((tag) => [tag.Key ?? "", tag.Value ?? ""]));
}

export function toTagList(tags: StringMap): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
