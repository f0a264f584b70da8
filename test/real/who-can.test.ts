import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ask } from "../ask/support.ts";
import { startBed } from "../support/index.ts";
import { ApiServer } from "./api-server.ts";

/* `who-can` against the API server's own SubjectAccessReview, on RBAC drawn from a seed. */

const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const NAMESPACES = ["pay", "pay-dev", "shop"];
const GROUPS = ["dev", "ops", "qa"];
const VERBS = ["get", "list", "create", "patch", "delete"];
const RESOURCES = [
  { group: "", resource: "secrets" },
  { group: "", resource: "pods" },
  { group: "", resource: "pods", subresource: "exec" },
  { group: "", resource: "nodes", clusterWide: true },
  { group: "apps", resource: "deployments" },
  { group: "apps", resource: "deployments", subresource: "scale" },
  { group: "example.com", resource: "widgets" },
];

const oneOf = <T>(items: T[]) => fc.constantFrom(...items);
const pathOf = ({ resource, subresource }: (typeof RESOURCES)[number]) =>
  subresource ? `${resource}/${subresource}` : resource;

const rule = oneOf(RESOURCES).chain((target) =>
  fc.record({
    apiGroups: oneOf([[target.group], [target.group], ["*"]]),
    resources: oneOf([[pathOf(target)], [pathOf(target)], ["*"], ["*/scale"]]),
    verbs: fc.oneof(fc.subarray(VERBS, { minLength: 1 }), fc.constant(["*"])),
    resourceNames: oneOf([[], [], ["db"]]),
  }),
);
const binding = fc.record({
  namespace: oneOf([undefined, ...NAMESPACES]),
  role: oneOf(["Role", "ClusterRole", "view", "edit"]),
  rules: fc.array(rule, { minLength: 1, maxLength: 2 }),
  subject: oneOf([
    ...[...GROUPS, "system:serviceaccounts:shop"].map((name) => ({ kind: "Group", name })),
    ...["user0", "user1", "stranger", "system:serviceaccount:pay:robot"].map((name) => ({
      kind: "User",
      name,
    })),
    ...NAMESPACES.map((namespace) => ({ kind: "ServiceAccount", name: "robot", namespace })),
  ]),
});
const question = fc.record({
  verb: oneOf(VERBS),
  target: oneOf(RESOURCES),
  name: oneOf([undefined, "db"]),
  namespace: oneOf([undefined, ...NAMESPACES, ...NAMESPACES]),
});

const server = new ApiServer();

beforeAll(async () => {
  await server.start([]);
  for (const name of NAMESPACES) {
    await server.call("POST", "/api/v1/namespaces", { metadata: { name } });
    await server.call("POST", `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: "robot" } });
  }
});
afterAll(() => server.stop());

async function create(collection: string, name: string, body: object): Promise<string> {
  await server.call("POST", collection, { metadata: { name }, ...body });
  return `${collection}/${name}`;
}

/** Gives the paths of what it made. */
async function addRbac(seed: number): Promise<string[]> {
  const made: string[] = [];
  for (const [at, { namespace, role, rules, subject }] of fc
    .sample(binding, { seed, numRuns: 14 })
    .entries()) {
    const name = `seed-${seed}-${at}`;
    const within = namespace ? `${RBAC}/namespaces/${namespace}/` : `${RBAC}/cluster`;
    const kind = role === "Role" && namespace ? "Role" : "ClusterRole";
    const isOwn = role.endsWith("Role");
    if (isOwn)
      made.push(await create(kind === "Role" ? `${within}roles` : `${RBAC}/clusterroles`, name, { rules }));
    // No controller fills in the aggregated roles here, so their parts are bound.
    const roleRef = { kind, name: isOwn ? name : `system:aggregate-to-${role}` };
    made.push(await create(`${within}rolebindings`, name, { roleRef, subjects: [subject] }));
  }
  return made;
}

async function isAllowed(user: string, groups: string[], resourceAttributes: object): Promise<boolean> {
  const spec = { user, groups: [...groups, "system:authenticated"], resourceAttributes };
  const review = await server.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
  return (review?.status as { allowed: boolean } | undefined)?.allowed ?? false;
}

test.each([1, 2, 3, 4, 5])(
  "who-can allows whom the API server allows, with the seed %i",
  async (seed) => {
    const bed = await startBed({ cluster: { mode: "API" } });
    const people = fc.sample(fc.subarray(GROUPS), { seed, numRuns: 5 }).map((groups, at) => {
      const subject = bed.scene.addRole(`person-${at}`);
      bed.prod.addEntry(subject, { username: `user${at}`, groups });
      return { subject, user: `user${at}`, groups };
    });
    const subjects = [
      ...people,
      ...NAMESPACES.map((namespace) => ({
        subject: `${namespace}/robot`,
        user: `system:serviceaccount:${namespace}:robot`,
        groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`],
      })),
      ...GROUPS.map((group) => ({ subject: group, user: "nobody", groups: [group] })),
      { subject: "stranger", user: "stranger", groups: [] },
    ];
    const made = await addRbac(seed);

    const seen = new Set<boolean>();
    for (const { verb, target, name, namespace } of fc.sample(question, { seed, numRuns: 20 })) {
      const { clusterWide, ...attributes } = target;
      const resource = pathOf(target).replace(/(?=\/)|$/, target.group && `.${target.group}`);
      const line = [verb, resource, name, namespace && `-n ${namespace}`].filter(Boolean).join(" ");
      const { of, complete } = await ask(bed, line, { kubeconfig: server.kubeconfig() });
      expect(complete).toBe(true);
      for (const { subject, user, groups } of subjects) {
        const asked = { ...attributes, verb, name, namespace: clusterWide ? undefined : namespace };
        const allowed = await isAllowed(user, groups, asked);
        expect(of(subject)?.verdict === "allowed", `${line}, for ${subject}`).toBe(allowed);
        seen.add(allowed);
      }
    }
    expect(seen).toEqual(new Set([true, false]));
    for (const path of made) await server.call("DELETE", path);
  },
  120_000,
);
