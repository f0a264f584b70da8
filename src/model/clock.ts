/** IAM and Kubernetes give whole seconds, and each service has its own clock. */
export const CLOCK_MARGIN_MS = 1000;
