/* Terraform's addresses, written as its language reads them. */

export type InstanceKey = string | number;

/** One instance of a resource. */
export interface Instance {
  /** Such as `module.eks["prod"].module.nodes`. Empty in the root module. */
  module: string;
  type: string;
  name: string;
  /** From `for_each` or `count`. */
  key?: InstanceKey;
}

/** One part of an instance's address: a module call, or the resource itself. */
export interface AddressPart {
  /** The block that makes it, with the keys of the modules around it. */
  block: string;
  /** As it stands between the brackets. */
  key?: string;
}

const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}-]*`;
const KEY = String.raw`\d+|"(?:[^"\\\p{Cc}]|\\[^\p{Cc}])*"`;
const MODULE_CALL = String.raw`module\.${NAME}(?:\[(${KEY})\])?`;

export const IDENTIFIER: RegExp = new RegExp(`^${NAME}$`, "u");
export const MODULE_PATH: RegExp = new RegExp(String.raw`^${MODULE_CALL}(?:\.${MODULE_CALL})*$`, "u");

function escaped(character: string): string {
  if (character === '"' || character === "\\") return `\\${character}`;
  return `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`;
}

function keyText(key: InstanceKey): string {
  if (typeof key === "number") return String(key);
  // Doubling the sign keeps `${` and `%{` from starting a template. A CI runner would act on `##[`.
  return `"${key.replace(/["\\\p{C}\p{Zl}\p{Zp}]|(?<=#)#/gu, escaped).replace(/([$%])\{/g, "$1$1{")}"`;
}

export function callText({ block, key }: AddressPart): string {
  return key === undefined ? block : `${block}[${key}]`;
}

export function resourceCall({ module, type, name, key }: Instance): AddressPart {
  const block = [module, type, name].filter(Boolean).join(".");
  return { block, key: key === undefined ? undefined : keyText(key) };
}

/** Outermost first. */
export function moduleCalls({ module }: Instance): AddressPart[] {
  return [...module.matchAll(new RegExp(MODULE_CALL, "gu"))].map(({ 0: text, 1: key, index }) => ({
    block: module.slice(0, index + (key === undefined ? text.length : text.indexOf("["))),
    key,
  }));
}

/** An address with no keys, which names a block of the code. All instances of a module share its blocks. */
export function withoutKeys(address: string): string {
  return address.replace(new RegExp(String.raw`\[(?:${KEY})\]`, "gu"), "");
}

export function isCounted({ key }: AddressPart): boolean {
  return key !== undefined && !key.startsWith('"');
}
