import { availableParallelism, cpus } from "node:os";
import { BENCHMARKS } from "./benchmarks.ts";

/** Runs the named benchmarks, or all. Gives 1 if a target is missed. */
export async function runBenchmarks(names: string[], folder: string): Promise<number> {
  const unknown = names.filter((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown.length > 0) {
    console.error(
      `There is no benchmark ${unknown.join(", ")}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`,
    );
    return 1;
  }
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
  let missed = 0;
  for (const [name, benchmark] of Object.entries(BENCHMARKS)) {
    if (names.length > 0 && !names.includes(name)) continue;
    console.log(`\n${name}`);
    for (const { what, value, atLeast, atMost } of await benchmark(folder)) {
      const met = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
      const target = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
      console.log(`  ${met ? "met   " : "MISSED"}  ${what}: ${value.toFixed(2)} (${target})`);
      if (!met) missed++;
    }
  }
  return missed > 0 ? 1 : 0;
}
