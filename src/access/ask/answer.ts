export type SubjectKind = "principal" | "service-account" | "user" | "group";

/** One way in which a subject comes to be allowed. */
export interface AccessPath {
  via: string[];
  /** Why it may not hold, or holds only in part. */
  doubt?: string;
  indirect?: boolean;
}

export interface Subject {
  /** A principal's ARN or an account's id, `<namespace>/<name>`, or the name of a user or a group. */
  subject: string;
  kind: SubjectKind;
  /** It is one of Kubernetes' or EKS's own controllers, with no more than those gave it. */
  builtIn?: boolean;
}

export interface Allowed extends Subject {
  paths: AccessPath[];
}

export interface Answer extends Subject {
  verdict: "allowed" | "maybe" | "indirect";
  via: string[];
  /** Why the verdict is `maybe`. */
  reason?: string;
  /** The steps of each further path, all of which have to go for the access to end. */
  otherPaths?: string[][];
}

export function isCertain({ doubt }: AccessPath): boolean {
  return doubt === undefined;
}

function stepsWithDoubt({ via, doubt }: AccessPath): string[] {
  return doubt === undefined ? via : [...via, `but ${doubt}`];
}

/** A certain path beats a doubtful one, and then a direct one beats an indirect one. */
export function answerOf({ paths, ...subject }: Allowed): Answer[] {
  const rank = (path: AccessPath): number => (isCertain(path) ? 0 : 2) + (path.indirect ? 1 : 0);
  const [best, ...others] = paths.toSorted((left, right) => rank(left) - rank(right));
  if (!best) return [];
  const certainVerdict = best.indirect ? "indirect" : "allowed";
  return [
    {
      ...subject,
      verdict: isCertain(best) ? certainVerdict : "maybe",
      via: best.via,
      reason: best.doubt,
      otherPaths: others.length > 0 ? others.map(stepsWithDoubt) : undefined,
    },
  ];
}

export function joinDoubts(...doubts: (string | undefined)[]): string | undefined {
  return [...new Set(doubts.filter(Boolean))].join("; ") || undefined;
}
