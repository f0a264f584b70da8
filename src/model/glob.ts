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
