export const COMMANDS = [
  "plan",
  "apply",
  "delete",
  "migrate-pod-identity",
  "migrate-access-entries",
  "export",
  "audit",
  "explain",
  "doctor",
  "canary",
  "who-can",
] as const;

export type CommandName = (typeof COMMANDS)[number];
