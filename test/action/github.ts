import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const REPOSITORY = "example/clusters";
export const JOB_TOKEN = "token-of-the-job";
export const USER_TOKEN = "token-of-a-user";

const USERS: Record<string, User> = {
  [`Bearer ${JOB_TOKEN}`]: { login: "github-actions[bot]", type: "Bot" },
  [`Bearer ${USER_TOKEN}`]: { login: "deployer", type: "User" },
};

interface User {
  login: string;
  type: string;
}

export interface PullRequest {
  number: number;
  head: { sha: string; ref: string; repo: { id: number } };
  merged_at?: string;
  merge_commit_sha?: string;
}

export interface Artifact {
  name: string;
  expired: boolean;
  created_at: string;
  workflow_run: { id: number; head_sha: string; head_branch: string; head_repository_id: number };
  files: Record<string, string>;
}

/** The part of GitHub's REST API that the Action calls, for a repository with one pull request. */
export class GitHubStandIn {
  url = "";
  readonly pull: PullRequest = { number: 7, head: { sha: "a".repeat(40), ref: "orders", repo: { id: 1 } } };
  readonly comments: { id: number; user: User; body: string }[] = [];
  readonly artifacts: Artifact[] = [];
  isReadOnly = false;

  /** Gives the merge commit. */
  merge(): string {
    this.pull.merged_at = "2026-01-01T00:00:00Z";
    this.pull.merge_commit_sha = "f".repeat(40);
    return this.pull.merge_commit_sha;
  }

  answer({ method, url, headers }: IncomingMessage, sent: string): [status: number, body: unknown] {
    const user = USERS[headers.authorization ?? ""];
    if (!user) return [401, { message: "Bad credentials" }];
    const refusal: [number, unknown] = [403, { message: "Resource not accessible by integration" }];
    if (method !== "GET" && this.isReadOnly) return refusal;

    const { pathname, searchParams } = new URL(url!, this.url);
    const size = Number(searchParams.get("per_page") ?? 30);
    const end = Number(searchParams.get("page") ?? 1) * size;
    const page = (items: unknown[]) => items.slice(end - size, end);
    const route = `${method} ${pathname.replace(`/repos/${REPOSITORY}/`, "")}`;
    const edited = this.comments.find(({ id }) => route === `PATCH issues/comments/${id}`);
    if (edited) return [200, Object.assign(edited, { body: JSON.parse(sent).body })];
    switch (route) {
      case "GET /user":
        return user.type === "Bot" ? refusal : [200, user];
      case `GET pulls/${this.pull.number}`:
        return [200, this.pull];
      case `GET issues/${this.pull.number}/comments`:
        return [200, page(this.comments)];
      case `POST issues/${this.pull.number}/comments`:
        this.comments.push({ id: this.comments.length + 1, user, body: JSON.parse(sent).body });
        return [201, this.comments.at(-1)];
      case "GET actions/artifacts":
        return [
          200,
          { artifacts: page(this.artifacts.filter(({ name }) => name === searchParams.get("name"))) },
        ];
      default: {
        const [, sha] = /^GET commits\/(\w+)\/pulls$/.exec(route) ?? [];
        if (!sha) return [404, { message: "Not Found" }];
        return [200, [this.pull.head.sha, this.pull.merge_commit_sha].includes(sha) ? page([this.pull]) : []];
      }
    }
  }
}

export async function startGitHub(): Promise<GitHubStandIn> {
  const github = new GitHubStandIn();
  const server = createServer((request, response) => {
    void text(request).then((sent) => {
      const [status, body] = github.answer(request, sent);
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  github.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return github;
}
