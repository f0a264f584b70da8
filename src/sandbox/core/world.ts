import { Lag } from "./lag.ts";
import { Pager } from "./paging.ts";
import type { Params } from "./params.ts";
import type { Settings } from "./settings.ts";
import type { Caller, Document, Job, State } from "./state.ts";

/** The saved state together with what lasts only as long as the server. */
export class World {
  readonly state: State;
  readonly settings: Settings;
  readonly pager: Pager = new Pager();
  readonly eksLag: Lag = new Lag(() => (this.#direct ? 0 : this.settings.eksReadLagMs));
  readonly iamLag: Lag = new Lag(() => (this.#direct ? 0 : this.settings.iamPropagationMs));
  readonly iamReadLag: Lag = new Lag(() => (this.#direct ? 0 : this.settings.iamReadLagMs));
  readonly stackLag: Lag = new Lag(() => (this.#direct ? 0 : this.settings.stackReadLagMs));
  /** IAM actions that stacks with no service role have used, with their caller's rights. */
  readonly stackActions: Set<string> = new Set();
  endpoint = "";
  denies: (action: string) => boolean = () => false;
  onChange: () => void = () => {};
  #direct = false;

  constructor(state: State, settings: Settings) {
    this.state = state;
    this.settings = settings;
  }

  get isDirect(): boolean {
    return this.#direct;
  }

  /** Runs a scene's change, to which no lag or denial applies. */
  directly<T>(change: () => T): T {
    const wasDirect = this.#direct;
    this.#direct = true;
    try {
      return change();
    } finally {
      this.#direct = wasDirect;
      this.onChange();
    }
  }

  schedule(job: Job): void {
    const { jobs } = this.state;
    jobs.splice(jobs.findLastIndex((other) => other.dueAt <= job.dueAt) + 1, 0, job);
  }

  get urlSuffix(): string {
    const domains: Record<string, string> = { "aws-cn": "amazonaws.com.cn", "aws-eusc": "amazonaws.eu" };
    return domains[this.state.partition] ?? "amazonaws.com";
  }

  iamArn(resource: string): string {
    return `arn:${this.state.partition}:iam::${this.state.account}:${resource}`;
  }

  regionalArn(service: string, region: string, resource: string): string {
    return `arn:${this.state.partition}:${service}:${region}:${this.state.account}:${resource}`;
  }
}

export interface ApiRequest {
  world: World;
  region: string;
  caller: Caller;
  params: Params;
  /** Asks for a permission beyond the call's own, such as `iam:PassRole`. */
  needs: (action: string) => void;
}

export type Operations = Record<string, (request: ApiRequest) => Document>;
