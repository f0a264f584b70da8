import { beforeEach, describe, expect, it } from "vitest";
import {
  allowActions,
  type Bed,
  type Document,
  POD_IDENTITY_AGENT,
  podTrust,
  ROLE_ANNOTATION,
  roleArn,
  S3_READ,
  serviceTrust,
  startBed,
} from "../support/index.ts";
import { addIrsa, addPodIdentity, brokenIn, linksOf, recreate } from "./support.ts";

const KEY = "shop/web";
const SUBJECT = "system:serviceaccount:shop:web";

let bed: Bed;
beforeEach(async () => {
  bed = await startBed();
});

/** Each broken link as `<name>: <message> <fix>`. */
async function faults(): Promise<string[]> {
  return brokenIn(await linksOf(bed, KEY)).map(({ name, message, fix }) => `${name}: ${message} ${fix}`);
}

const saying = (pattern: RegExp | string): unknown => expect.stringMatching(pattern);

describe("IRSA", () => {
  const trustWith = (changes: Document): Document[] => [{ ...bed.prod.irsaTrust(KEY), ...changes }];
  const claim = (name: string): string => `${bed.prod.state.issuer}:${name}`;

  it("walks every link of a sound chain", async () => {
    addIrsa(bed, KEY);
    bed.prod.addPod("shop/web-1", { serviceAccount: "web" });
    const links = await linksOf(bed, KEY);
    expect(links.map(({ name, status }) => `${name} ${status}`)).toEqual(
      [
        "ServiceAccount",
        "Binding",
        "Fargate",
        "Role",
        "Trust",
        "OIDC provider",
        "Policies",
        "Boundary",
        "Pods",
      ].map((name) => `${name} ok`),
    );
    expect(links.find(({ name }) => name === "Policies")?.details).toEqual([S3_READ]);
  });

  it("names the action, the subject and the audience that the trust lacks, all at once", async () => {
    const StringEquals = { [claim("sub")]: "system:serviceaccount:old:web", [claim("aud")]: "vault" };
    addIrsa(bed, KEY, trustWith({ Action: "sts:AssumeRole", Condition: { StringEquals } }));
    expect(await faults()).toEqual([
      saying("sts:AssumeRoleWithWebIdentity"),
      saying(`subject ${SUBJECT}`),
      saying("audience sts.amazonaws.com"),
    ]);
  });

  it("gives the whole statement when the trust is for another cluster", async () => {
    addIrsa(bed, KEY, [bed.scene.addCluster("old").irsaTrust(KEY)]);
    expect(await faults()).toEqual([
      saying(`does not name this cluster's issuer.*${claim("sub")}":"${SUBJECT}`),
    ]);
  });

  it("sees a condition left on another issuer's claim", async () => {
    addIrsa(bed, KEY, trustWith({ Condition: { StringEquals: { "oidc.example.com/id/1:sub": SUBJECT } } }));
    expect(await faults()).toEqual([saying(`tokens do not carry.*${claim("sub")}`)]);
  });

  it("says that a wildcard needs StringLike", async () => {
    addIrsa(
      bed,
      KEY,
      trustWith({ Condition: { StringEquals: { [claim("sub")]: "system:serviceaccount:shop:*" } } }),
    );
    expect(await faults()).toEqual([saying("only under StringLike")]);
  });

  it("blames a Deny, and not the Allow beside it", async () => {
    addIrsa(bed, KEY, [...trustWith({}), ...trustWith({ Effect: "Deny" })]);
    expect(await faults()).toEqual([saying("Deny")]);
  });

  it("goes on past a missing role to the provider and the pods", async () => {
    bed.prod.addPod("shop/web-1", { serviceAccount: "web", deployment: "web" });
    bed.prod.addServiceAccount(KEY, { roleArn: roleArn("gone") });
    expect(await faults()).toEqual([
      saying("^Role: .*does not exist"),
      saying("^OIDC provider: .*withOIDC"),
      saying("^Pods: .*web-1.*kubectl -n shop rollout restart deployment/web"),
    ]);
  });

  it("holds the annotation's own audience against the provider", async () => {
    const arn = addIrsa(bed, KEY, trustWith({ Condition: { StringEquals: { [claim("sub")]: SUBJECT } } }));
    bed.prod.addServiceAccount(KEY, {
      roleArn: arn,
      annotations: { "eks.amazonaws.com/audience": "my app" },
    });
    expect(await faults()).toEqual([saying("--client-id 'my app'")]);
  });

  it("wants the role's path in the annotation", async () => {
    const arn = bed.scene.addRole("web", { path: "/apps/", trust: trustWith({}) });
    bed.prod.addOidcProvider();
    bed.prod.addServiceAccount(KEY, { roleArn: roleArn("web") });
    expect(await faults()).toEqual([saying(`Name the role as ${arn}`)]);
  });

  it("names pods that started with an earlier annotation", async () => {
    bed.prod.addServiceAccount(KEY, { roleArn: roleArn("earlier") });
    bed.prod.addPod("shop/web-old", { serviceAccount: "web" });
    addIrsa(bed, KEY);
    bed.prod.addPod("shop/web-new", { serviceAccount: "web" });
    expect(await faults()).toEqual([saying(/other credentials: the pod web-old\./)]);
  });

  it("does not call another account's role broken, and says what its trust needs", async () => {
    bed.prod.addServiceAccount(KEY, { roleArn: "arn:aws:iam::999988887777:role/far" });
    const links = await linksOf(bed, KEY);
    expect(brokenIn(links)).toEqual([]);
    expect(links).toContainEqual(expect.objectContaining({ status: "note", message: saying(SUBJECT) }));
  });

  it("points at the stack whose role never reached the ServiceAccount", async () => {
    const stack = bed.prod.addEksctlStack("irsa", KEY);
    bed.prod.addServiceAccount(KEY);
    expect(await faults()).toEqual([saying(`^Binding: .*${stack.outputs.Role1}`)]);
  });

  it.each([roleArn("${NAME}"), ` ${roleArn("web")}`, "web"])(
    "calls the annotation %j no role's ARN",
    async (text) => {
      bed.prod.addOidcProvider();
      bed.prod.addServiceAccount(KEY, { roleArn: text });
      expect(await faults()).toEqual([saying("^Role: .*not the ARN of a role")]);
    },
  );

  it("points at a misspelt annotation", async () => {
    bed.prod.addServiceAccount(KEY, { annotations: { "eks.amazonaws.com/rolearn": roleArn("web") } });
    expect(await faults()).toEqual([saying(`^Binding: .*Rename it to ${ROLE_ANNOTATION}`)]);
  });
});

describe("pod identity", () => {
  it("names the missing action", async () => {
    addPodIdentity(bed, KEY, [serviceTrust("pods.eks.amazonaws.com")]);
    expect(await faults()).toEqual([saying(/does not allow pods.eks.amazonaws.com sts:TagSession\./)]);
  });

  it("shows a condition that is for another namespace", async () => {
    const Condition = { StringEquals: { "aws:RequestTag/kubernetes-namespace": "bank" } };
    addPodIdentity(bed, KEY, [{ ...podTrust(), Condition }]);
    expect(await faults()).toEqual([saying("kubernetes-namespace StringEquals bank")]);
  });

  it("follows the association, which wins over the annotation", async () => {
    const arn = addPodIdentity(bed, KEY);
    bed.prod.addServiceAccount(KEY, { roleArn: roleArn("gone") });
    const links = await linksOf(bed, KEY);
    expect(brokenIn(links)).toEqual([]);
    expect(links.find(({ code }) => code === "annotation-overridden")?.message).toContain("role/gone");
    expect(links.find(({ name }) => name === "Role")?.message).toContain(arn);
  });

  it("finds a missing ServiceAccount, a missing agent and Fargate in one run", async () => {
    addPodIdentity(bed, KEY);
    bed.prod.removeObject("serviceaccounts", KEY);
    bed.prod.state.addons.delete(POD_IDENTITY_AGENT);
    bed.prod.addFargateProfile("shop");
    expect(await faults()).toEqual([saying("^ServiceAccount"), saying("^Agent"), saying("^Fargate")]);
  });

  it("takes an agent that a chart installed", async () => {
    addPodIdentity(bed, KEY);
    bed.prod.state.addons.delete(POD_IDENTITY_AGENT);
    const ownerReferences = [{ kind: "DaemonSet", name: POD_IDENTITY_AGENT }];
    bed.prod.putObject("pods", { metadata: { namespace: "kube-system", name: "agent-1", ownerReferences } });
    expect(await faults()).toEqual([]);
  });

  it("counts a Fargate selector with labels only once a pod has them", async () => {
    addPodIdentity(bed, KEY);
    bed.prod.addFargateProfile("some", { selectors: [{ namespace: "sh*", labels: { on: "fargate" } }] });
    bed.prod.addPod("shop/web-1", { serviceAccount: "web" });
    expect(await faults()).toEqual([]);
    bed.prod.addPod("shop/web-2", { serviceAccount: "web", labels: { on: "fargate" } });
    expect(await faults()).toEqual([saying("^Fargate")]);
  });

  it("finds pods on Windows", async () => {
    addPodIdentity(bed, KEY);
    bed.prod.addPod("shop/web-1", { serviceAccount: "web", compute: "windows" });
    expect(await faults()).toEqual([saying("Windows.*web-1")]);
  });

  it("only warns of pods that still reach the same role by IRSA", async () => {
    const arn = addIrsa(bed, KEY, [bed.prod.irsaTrust(KEY), podTrust()]);
    bed.prod.addPod("shop/web-1", { serviceAccount: "web" });
    bed.prod.addAssociation(KEY, { roleArn: arn });
    expect((await linksOf(bed, KEY)).at(-1)).toMatchObject({ status: "warning", code: "pods-use-irsa" });
  });

  it("calls those pods broken once the role's OIDC trust is gone", async () => {
    const arn = addIrsa(bed, KEY, [podTrust()]);
    bed.prod.addPod("shop/web-1", { serviceAccount: "web" });
    bed.prod.addAssociation(KEY, { roleArn: arn });
    expect(await faults()).toEqual([saying("^Pods: .*web-1")]);
  });

  it("warns of a role that is newer than its association", async () => {
    recreate(bed, addPodIdentity(bed, KEY));
    expect(await linksOf(bed, KEY)).toContainEqual(
      expect.objectContaining({ code: "role-recreated", status: "warning" }),
    );
  });

  it("marks what it cannot read, and checks the rest", async () => {
    addPodIdentity(bed, KEY);
    bed.faults.deny("iam:*");
    const links = await linksOf(bed, KEY);
    expect(
      links.filter(({ status }) => status !== "ok").map(({ name, status }) => `${name} ${status}`),
    ).toEqual(["Role", "Trust", "Policies", "Boundary"].map((name) => `${name} not-checked`));
  });
});

describe("a target role", () => {
  const BOTH = ["sts:AssumeRole", "sts:TagSession"];

  function chain(
    trusted: string,
    actions: string[],
    first: { policyArns?: string[]; boundary?: string } = {},
  ): void {
    const source = bed.scene.addRole("first", { trust: [podTrust()], ...first });
    const trust = [{ Effect: "Allow", Principal: { AWS: bed.scene.arn(trusted) }, Action: actions }];
    bed.prod.addServiceAccount(KEY);
    bed.prod.addAssociation(KEY, { roleArn: source, targetRoleArn: bed.scene.addRole("target", { trust }) });
  }
  const hop = (): string => bed.scene.addPolicy("hop", { document: allowActions("sts:*") });

  it("holds with a grant in a managed policy", async () => {
    chain("root", BOTH, { policyArns: [hop()] });
    expect(await faults()).toEqual([]);
  });

  it("needs no policy when its trust names the first role", async () => {
    chain("role/first", BOTH);
    expect(await faults()).toEqual([]);
  });

  it("names what each side lacks", async () => {
    chain("root", ["sts:AssumeRole"], { policyArns: [S3_READ] });
    expect(await faults()).toEqual([
      saying(/trust policy of .*target does not allow .*first sts:TagSession\./),
      saying("policies of .*first do not allow sts:AssumeRole and sts:TagSession"),
    ]);
  });

  it("gives the external id that its trust has to ask for", async () => {
    const source = bed.scene.addRole("first", { trust: [podTrust()], policyArns: [hop()] });
    const Condition = { StringEquals: { "sts:ExternalId": "secret" } };
    const trust = [{ Effect: "Allow", Principal: { AWS: source }, Action: BOTH, Condition }];
    bed.prod.addServiceAccount(KEY);
    bed.prod.addAssociation(KEY, { roleArn: source, targetRoleArn: bed.scene.addRole("target", { trust }) });
    expect(await faults()).toEqual([saying("StringEquals secret.* has sts:ExternalId .*/prod/shop/web")]);
  });

  it("is out of reach when the boundary does not allow the hop", async () => {
    chain("root", BOTH, { policyArns: [hop()], boundary: bed.scene.addPolicy("fence") });
    expect(await faults()).toEqual([saying("boundary .*fence does not allow")]);
  });
});
