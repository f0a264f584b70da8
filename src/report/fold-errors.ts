import { groupBy } from "../model/group.ts";
import { clusterPrefix, type RunError } from "../model/plan.ts";
import { variable } from "./generalize.ts";

type Cluster = NonNullable<RunError["cluster"]>;

function causeOf({ message, cluster }: RunError): string {
  return cluster ? message.slice(clusterPrefix(cluster).length) : message;
}

function generalCause(error: RunError): string {
  const { name, region } = error.cluster ?? {};
  return variable("name", name)(variable("region", region)(causeOf(error)));
}

function namesOf(clusters: Cluster[]): string {
  return [...groupBy(clusters, ({ region }) => region)]
    .map(([region, here]) => `${here.map(({ name }) => name).join(", ")} (${region})`)
    .join("; ");
}

/** Says once, with its clusters, a fault that ends several clusters' runs. Those that name a line stay apart. */
export function foldErrors(errors: RunError[]): RunError[] {
  const alike = groupBy(errors, (error) =>
    error.cluster && error.file === undefined ? `${error.code} ${generalCause(error)}` : error,
  );
  return [...alike.values()].map((group) => {
    const [first] = group;
    if (group.length === 1) return first;
    const isLiteral = group.every((error) => causeOf(error) === causeOf(first));
    const cause = isLiteral ? causeOf(first) : generalCause(first);
    const clusters = group.flatMap(({ cluster }) => cluster ?? []);
    return {
      code: first.code,
      message: `On each of ${group.length} clusters, ${namesOf(clusters)}: ${cause}`,
    };
  });
}
