import { expect, test } from "vitest";
import { entry, stateFile } from "../handover/support.ts";
import { accessEntry, podTrust, startBed } from "../support/index.ts";
import { follow } from "./follow.ts";

test("the guide to leaving Terraform takes over its entry and a controller's", async () => {
  const bed = await startBed();
  const { scene, prod } = bed;
  const [dev, acks] = [scene.addRole("dev"), scene.addRole("acks")];
  prod.addEntry(dev, { tags: { ManagedBy: "Terraform" } });
  prod.addEntry(acks, { tags: { "services.k8s.aws/namespace": "ack" } });
  prod.addAssociation("apps/web", { roleArn: scene.addRole("web", { trust: [podTrust()] }) });
  bed.write({ accessEntries: [accessEntry(acks)] }, "released.yaml");
  bed.write(stateFile([entry("dev", { key: "dev" })]), "terraform.tfstate");

  // test/real/terraform.test.ts has the real one.
  const functions = 'terraform() { if [ "$1" = show ]; then cat terraform.tfstate; fi; }';
  await follow(bed, "docs/guides/leaving-terraform.md", { functions });
  expect(bed.read("handover.tf")).toContain('from = aws_eks_access_entry.this["dev"]');
  for (const arn of [dev, acks]) expect(prod.entry(arn)?.tags["idrecon/owner"]).toBe("platform");
});
