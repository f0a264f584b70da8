import leven from "leven";

/** The candidate that `word` is most likely a misspelling of, if any is near enough. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase().replace(/[-_ ]/g, "");
  let best: { name: string; distance: number } | undefined;
  for (const name of candidates) {
    const allowed = Math.min(3, Math.ceil(name.length / 4));
    const plain = name.toLowerCase().replace(/[-_]/g, "");
    if (Math.abs(plain.length - typed.length) > allowed) continue;
    const distance = leven(typed, plain);
    if (distance <= allowed && distance < (best?.distance ?? Infinity)) best = { name, distance };
  }
  return best?.name;
}
