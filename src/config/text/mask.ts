/*
 * `[${A}, ${B}]` is not YAML until the variables are gone. To expand them after parsing, where a value cannot
 * become structure, their punctuation is swapped for Unicode noncharacters. Offsets do not move.
 */

const PUNCTUATION = "{}[],:#";
const FIRST_MASK = 0xfdd0;

export function maskVariables(text: string): string {
  return text.replace(/\$\{[A-Za-z_]\w*(?::-[^{}\r\n"'\\$]*)?\}/g, (variable) =>
    variable.replace(/[{}[\],:#]/g, (mark) => String.fromCharCode(FIRST_MASK + PUNCTUATION.indexOf(mark))),
  );
}

export function unmask(text: string): string {
  if (!text.includes("$")) return text;
  return text.replace(/[\uFDD0-\uFDD6]/g, (mask) => PUNCTUATION.charAt(mask.charCodeAt(0) - FIRST_MASK));
}
