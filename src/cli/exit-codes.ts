export const EXIT = { ok: 0, failed: 1, pending: 2, SIGINT: 130, SIGTERM: 143 } as const;
