/** Matches the whole text. `*` stands for any run of characters, slashes included, and `?` for one. */
export function matchesGlob(glob: string, text: string): boolean {
  let globAt = 0;
  let textAt = 0;
  let lastStar = -1;
  let starMatchedUpTo = 0;
  while (textAt < text.length) {
    if (glob[globAt] === "*") {
      lastStar = globAt++;
      starMatchedUpTo = textAt;
    } else if (glob[globAt] === "?" || glob[globAt] === text[textAt]) {
      globAt++;
      textAt++;
    } else if (lastStar >= 0) {
      globAt = lastStar + 1;
      textAt = ++starMatchedUpTo;
    } else {
      return false;
    }
  }
  while (glob[globAt] === "*") globAt++;
  return globAt === glob.length;
}

/** A glob all of whose matches match both of these. Undefined if no text does. */
export function commonGlob(left: string, right: string): string | undefined {
  const tried = new Set<number>();
  const from = (leftAt: number, rightAt: number, start = ""): string | undefined => {
    const [one, other] = [left[leftAt], right[rightAt]];
    if (one === undefined && other === undefined) return start;
    const state = leftAt * (right.length + 1) + rightAt;
    if (tried.has(state)) return undefined;
    tried.add(state);
    if (one === "*" && other === "*")
      return from(leftAt + 1, rightAt, `${start}*`) ?? from(leftAt, rightAt + 1, `${start}*`);
    if (one === "*")
      return from(leftAt + 1, rightAt, start) ?? (other && from(leftAt, rightAt + 1, start + other));
    if (other === "*")
      return from(leftAt, rightAt + 1, start) ?? (one && from(leftAt + 1, rightAt, start + one));
    if (!one || !other || (one !== other && one !== "?" && other !== "?")) return undefined;
    return from(leftAt + 1, rightAt + 1, start + (one === "?" ? other : one));
  };
  return from(0, 0)?.replace(/\*+/g, "*");
}

export function hasWildcard(text: string): boolean {
  return /[*?]/.test(text);
}

/** With no globs, every name is picked. */
export function isPicked(globs: string[], name: string): boolean {
  return globs.length === 0 || globs.some((glob) => matchesGlob(glob, name));
}

export function unmatchedGlob(globs: string[], names: string[]): string | undefined {
  return globs.find((glob) => !names.some((name) => matchesGlob(glob, name)));
}
