import type { StringMap } from "../../model/json.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

export interface LiveProvider {
  audiences: string[];
  tags: StringMap;
}

export const oidcProviderFact: Fact<LiveProvider | undefined> = defineFact("OIDC provider");

export type ProviderWrite =
  | { op: "CreateProvider"; url: string; audience: string; tags: StringMap }
  | { op: "AddAudience"; arn: string; audience: string }
  | { op: "TagProvider"; arn: string; tags: StringMap };
