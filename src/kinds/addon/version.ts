import { addressOf } from "../../model/address.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { attemptOptional, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { addonVersionsFact } from "./live.ts";

const WHOLE_VERSION = /^v\d+\.\d+\.\d+-eksbuild\.\d+$/;
const VERSIONS_SHOWN = 5;

export interface ChosenVersion {
  /** Undefined leaves the choice to EKS. */
  version?: string;
  findings?: Finding[];
  blocked?: Blocked;
}

/** The newest version that EKS offers this cluster and that `stated` means: `latest`, a prefix or a whole one. */
export function chooseVersion(addon: string, stated: string | undefined, snapshot: Snapshot): ChosenVersion {
  if (stated === undefined) return {};
  const { version: kubernetes = "" } = snapshot.get(clusterFact);
  const offered = attemptOptional(() => snapshot.get(addonVersionsFact, `${addon} ${kubernetes}`));
  if (offered instanceof Unreadable) return unchecked(addon, stated, offered);

  const newestFirst = offered.toSorted((left, right) => right.localeCompare(left, "en", { numeric: true }));
  const version = newestFirst.find((each) => stated === "latest" || startsWithParts(each, stated));
  if (version) return { version };
  const newest = newestFirst.slice(0, VERSIONS_SHOWN).join(", ") || "none";
  const message = `EKS has no version ${JSON.stringify(stated)} of ${addon} for Kubernetes ${kubernetes}. Its newest are: ${newest}. Give one, its first numbers, or latest.`;
  return { blocked: { code: "addon-version", message } };
}

/** `1.3` starts `v1.3.4-eksbuild.1`, and not `v1.30.0-eksbuild.1`. */
function startsWithParts(version: string, prefix: string): boolean {
  const partsOf = (text: string): string[] => text.replace(/^v/, "").split(/[.-]/).filter(Boolean);
  const parts = partsOf(version);
  return partsOf(prefix).every((part, index) => part === parts[index]);
}

function unchecked(addon: string, stated: string, refusal: Unreadable): ChosenVersion {
  const version = WHOLE_VERSION.test(stated) ? stated : undefined;
  const finding: Finding = {
    code: "not-checked",
    severity: "info",
    address: addressOf("addon", addon),
    message: `The add-on's versions could not be listed, so ${version ?? "EKS's default"} is asked for. ${refusal.message}`,
    fix: "Allow eks:DescribeAddonVersions.",
  };
  return { version, findings: [finding] };
}
