import type { KubeRefusal, KubeRequest, KubeRight } from "../../doctor/kubernetes-rights.ts";
import type { KubeClient } from "../../kube/client.ts";

const API = "authorization.k8s.io/v1";

/** Asks Kubernetes about the caller's own rights, and gives what it does not allow. A review stores nothing. */
export async function reviewAccess(kube: KubeClient, rights: KubeRight[]): Promise<KubeRefusal[]> {
  const isAllowed = async (resourceAttributes: KubeRequest): Promise<boolean> => {
    const review = { apiVersion: API, kind: "SelfSubjectAccessReview", spec: { resourceAttributes } };
    const reply = await kube.create<{ status?: { allowed?: boolean } }>(
      `/apis/${API}/selfsubjectaccessreviews`,
      review,
    );
    return reply.status?.allowed === true;
  };
  const refusals = rights.map(async ({ request, narrower, optional }) => {
    if (await isAllowed(request)) return [];
    const answers = await Promise.all(narrower.map(isAllowed));
    const refused = narrower.length > 0 ? narrower.filter((_, at) => !answers[at]) : [request];
    return refused.map((each) => ({ request: each, optional }));
  });
  return (await Promise.all(refusals)).flat();
}
