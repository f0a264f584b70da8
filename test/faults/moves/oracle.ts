import { ROLE_ANNOTATION, roleArn, type Scene } from "../../support/index.ts";
import { pairsOf } from "../model/world.ts";
import { assumedRole } from "../support/grants.ts";
import {
  type ClusterName,
  CLUSTERS,
  type Files,
  isUnderAddon,
  PRINCIPALS,
  ROLE_NAMES,
  WORKLOADS,
} from "./files.ts";

/* Reads the sandbox with none of the product's code. A grant is `<cluster> <subject> has <what>`. */

export function liveGrants(scene: Scene): string[] {
  return CLUSTERS.flatMap((name) => {
    const cluster = scene.cluster(name);
    const ofWorkloads = WORKLOADS.flatMap((key) => {
      const role = assumedRole(scene, cluster, key);
      return role ? ["a role", ...role.attached].map((what) => `${name} ${key} has ${what}`) : [];
    });
    const ofPrincipals = PRINCIPALS.filter((role) => scene.role(role)).flatMap((role) =>
      cluster.access(roleArn(role)).groups.map((group) => `${name} ${role} has ${group}`),
    );
    return [...ofWorkloads, ...ofPrincipals];
  });
}

export function declaredGrants(scene: Scene, files: Files, clusters: readonly ClusterName[]): string[] {
  return clusters.flatMap((name) => [
    ...pairsOf(files[name].workloads).flatMap(([key, { role }]) =>
      ["a role", ...("policies" in role ? role.policies : [])].map((what) => `${name} ${key} has ${what}`),
    ),
    ...pairsOf(files[name].principals)
      .filter(([role]) => scene.role(role))
      .flatMap(([role, { groups }]) => groups.map((group) => `${name} ${role} has ${group}`)),
  ]);
}

/** The objects of either cluster that name a role, by whether it exists. */
export function references(scene: Scene, exists: boolean): string[] {
  return CLUSTERS.flatMap((name) => {
    const cluster = scene.cluster(name);
    const named = [
      ...WORKLOADS.flatMap((key) => [
        [`association ${key}`, cluster.association(key)?.roleArn],
        [`annotation ${key}`, cluster.serviceAccount(key)?.metadata.annotations?.[ROLE_ANNOTATION]],
      ]),
      ...PRINCIPALS.map((role) => ["entry", cluster.entry(roleArn(role))?.principalArn]),
      ...(cluster.state.mode === "API" ? [] : cluster.awsAuth().mapRoles).map(({ rolearn }) => [
        "row",
        rolearn,
      ]),
    ];
    return named.flatMap(([holder = "", arn]) =>
      arn && Boolean(scene.role(arn)) === exists ? `${name} ${holder} names ${arn}` : [],
    );
  });
}

/** The subjects of the stated exceptions, each as the start of its grants. */
export function exceptions(scene: Scene, files: Files): string[] {
  return CLUSTERS.flatMap((name) =>
    pairsOf(files[name].workloads).flatMap(([key, wanted]) => {
      const association = scene.cluster(name).association(key);
      const leavesAddon = association?.ownerArn && wanted.via === "association" && !isUnderAddon(key, wanted);
      const mayBeRefused = "borrowed" in wanted.role && ROLE_NAMES.includes(wanted.role.borrowed);
      const isReannotated = wanted.via === "irsa" && !association && mayBeRefused;
      return leavesAddon || isReannotated ? `${name} ${key} has` : [];
    }),
  );
}
