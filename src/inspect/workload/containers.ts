import { containersOf, containersText, type LiveContainer, type LivePod } from "../../kinds/workload/live.ts";
import { type Check, note, warning } from "../link.ts";
import type { Binding } from "./binding.ts";

/** The SDKs try IRSA's variables first, so a container that has both uses those. */
export function hasRoleOf({ via, roleArn }: Binding, container: LiveContainer): boolean {
  if (via === "pod-identity") return container.hasPodIdentity && !container.hasIrsa;
  return container.hasIrsa && (container.irsaRoleArn ?? roleArn) === roleArn;
}

/** Containers that do not use the role. A restart helps none of them. */
export function checkContainers(binding: Binding, pods: LivePod[]): Check[] {
  const current = pods.filter(({ containers }) => containers.some((item) => hasRoleOf(binding, item)));
  const others = (test: (container: LiveContainer) => boolean): string[] =>
    containersOf(current, (item) => !item.hasStaticKeys && !hasRoleOf(binding, item) && test(item));
  const keyed = containersOf(pods, ({ hasStaticKeys }) => hasStaticKeys);
  const overriding = others(({ hasIrsa }) => hasIrsa);
  const skipped = others(({ hasIrsa, isSkipped }) => !hasIrsa && isSkipped);
  const bare = others(({ hasIrsa, isSkipped }) => !hasIrsa && !isSkipped);

  const checks: Check[] = [];
  if (keyed.length > 0) {
    const message = `AWS_ACCESS_KEY_ID is set in ${containersText(keyed)}. The SDKs try it first, so the role is not used there.`;
    checks.push(warning("static-keys", message, "Take the keys out of the pod's spec."));
  }
  if (overriding.length > 0) {
    const message = `The pod's spec sets IRSA's variables in ${containersText(overriding)}, and those win.`;
    const fix = "Take AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE out of the spec, unless that is meant.";
    checks.push(warning("container-without-role", message, fix));
  }
  if (bare.length > 0) {
    const message = `EKS gave no credentials to ${containersText(bare)}, as when a later webhook adds a container.`;
    checks.push(warning("container-without-role", message, "If it calls AWS, put it in the pod's own spec."));
  }
  if (skipped.length > 0) {
    const message = `The pod's annotation eks.amazonaws.com/skip-containers keeps the role from ${containersText(skipped)}.`;
    checks.push(note("container-without-role", message));
  }
  return checks;
}
