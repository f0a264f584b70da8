import { OWNER_NAME, OWNER_NAME_ADVICE } from "../model/ownership.ts";

/* What the command line's flags and the library's options both accept. */

export const DEFAULT_TIMEOUT_MS: number = 25 * 60_000;
/** A timer that is set for longer fires at once. */
export const MAX_TIMEOUT_MS: number = 2 ** 31 - 1;
export const DEFAULT_CONCURRENCY = 100;
export const MAX_CONCURRENCY = 1000;

export type TextRule = [pattern: RegExp, advice: string];

export const ROLE_ARN: TextRule = [/^arn:[\w-]+:iam::\d{12}:role\/.+$/, "Give a role's ARN."];
export const REGION: TextRule = [/^[a-z]+(-[a-z]+)+-\d+$/, "Give one such as us-west-2."];
export const ACCOUNT: TextRule = [/^\d{12}$/, "Give 12 digits."];
export const GIT_REF: TextRule = [/^[^-\s][^\n]*$/, "Give a commit, a branch or a tag, such as origin/main."];
export const OWNER: TextRule = [OWNER_NAME, OWNER_NAME_ADVICE];
