import * as z from "zod";
import type { StringMap } from "../../model/json.ts";
import { identitySections } from "./cluster-config.ts";
import { ignored, optional, text, withOptions } from "./fields.ts";
import * as rules from "./rules.ts";

export const SHARED_KIND = "SharedIdentity";

/** A cluster must match one of the names, and all of the tags. */
export interface Selector {
  names?: string[];
  tags?: StringMap;
}

export interface WrittenHeading {
  metadata?: { name?: string };
  clusters?: Selector;
}

const standsAlone = (shape: Record<string, z.ZodType>): z.ZodObject =>
  withOptions(z.strictObject(shape), { standsAlone: true });

const heading = {
  apiVersion: z.enum(["idrecon/v1"]).describe("The version of idrecon's format."),
  kind: z.enum([SHARED_KIND]).describe("The kind of document."),
  metadata: standsAlone({
    name: text(rules.documentName).describe("The document's name, with which its objects are marked."),
  }).describe("Which document this is."),
  clusters: standsAlone({
    names: optional(z.array(text()), "Globs, one of which the cluster's name must match."),
    tags: optional(z.record(text(), text()), "Globs that the ClusterConfig's metadata.tags must all match."),
  }).describe("The clusters that get this identity."),
};

/* The heading is read once, and the sections once for each cluster. */
export const sharedHeading: z.ZodObject = z.strictObject(heading);
export const sharedSections: z.ZodObject = z.looseObject({
  ...ignored(...Object.keys(heading)),
  ...identitySections,
});
