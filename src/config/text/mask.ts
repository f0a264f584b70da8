/*
 * `[${A}, ${B}]` is not YAML until the variables are gone. To expand them after parsing, where a value cannot
 * become structure, their punctuation is swapped for Unicode noncharacters. Offsets do not move.
 */

const PUNCTUATION = "{}[],:#";
const FIRST_MASK = 0xfdd0;

export const ENVIRONMENT_VARIABLES: RegExp = /\$\{[A-Za-z_]\w*(?::-[^{}\r\n"'\\$]*)?\}/g;
export const CLUSTER_VARIABLES: RegExp = /\$\{cluster\.[^{}\r\n"'\\$]*\}/g;

export function maskVariables(text: string, variables: RegExp): string {
  return text.replace(variables, (variable) =>
    variable.replace(/[{}[\],:#]/g, (mark) => String.fromCharCode(FIRST_MASK + PUNCTUATION.indexOf(mark))),
  );
}

export function unmask(text: string): string {
  if (!text.includes("$")) return text;
  return text.replace(/[\uFDD0-\uFDD6]/g, (mask) => PUNCTUATION.charAt(mask.charCodeAt(0) - FIRST_MASK));
}
