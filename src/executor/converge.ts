import { asFailure, Failure } from "../model/failure.ts";
import { type Decision, UNREADABLE, type Write } from "../model/goal.ts";
import { stableJson } from "../model/json.ts";
import type { Fact, Snapshot } from "../model/snapshot.ts";
import type { Outcome, Step } from "../model/step.ts";
import { type CallError, isCallError } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";
import type { FactKey, Observer } from "../observer/observer.ts";
import { Backoff } from "./backoff.ts";
import type { Rereads } from "./rereads.ts";

/** What the executor needs of the world. It knows no kind of object. */
export interface ExecutorDeps {
  observer: Observer;
  rereads: Rereads;
  lifetime: Lifetime;
  /** Decides a step afresh, with every guard. */
  judge: (step: Step, snapshot: Snapshot) => Decision;
  perform(write: Write, say: (message: string) => void): Promise<void>;
}

export interface StepListener {
  started(decision: Decision): void;
  say: (message: string) => void;
  /** The steps that need this one may start. */
  usable(): void;
}

const CONFLICT_TIMEOUT_MS = 45_000;
const PROPAGATION_TIMEOUT_MS = 120_000;
/** A write that stays unseen for this long may have been undone, so it is sent once more. */
const REWRITE_AFTER_MS = 12_000;
const READ_BACK_TIMEOUT_MS = 60_000;
const MAX_ROUNDS = 20;
const MAX_BLOCK_RECHECKS = 4;

/**
 * Takes one goal from wherever it stands to `none`: decide, write, read back, and decide again. A 409 and a
 * stale read both lead back to the same decision, which is all that adoption is.
 */
export class Convergence {
  private readonly step: Step;
  private readonly deps: ExecutorDeps;
  private readonly listener: StepListener;
  private readonly backoff: Backoff;
  private readonly asked: FactKey[] = [];
  private readonly done = new Set<string>();
  private first: Decision | undefined;
  /** A write that AWS rejected. The step fails with it, unless a fresh read shows that it is no longer needed. */
  private rejected: { write: string; error: CallError } | undefined;
  private lastWaitReason: string | undefined;
  private wrote = false;
  private created = false;
  /** The facts that this round has read again. After a write or a `recheckBlock`, all are fresh. */
  private rechecked: Fact[] | "all" = [];
  private blockRechecks = 0;
  private rounds = 0;
  private rewritten = false;

  constructor(step: Step, deps: ExecutorDeps, listener: StepListener) {
    this.step = step;
    this.deps = deps;
    this.listener = listener;
    this.backoff = new Backoff(deps.lifetime);
  }

  async run(): Promise<Outcome> {
    try {
      return await this.loop();
    } catch (error) {
      if (isCallError(error, "stopped")) return this.interrupted(error.message);
      return this.ended("failed", { error: asFailure(error).message });
    }
  }

  private async loop(): Promise<Outcome> {
    const { observer, lifetime } = this.deps;
    for (;;) {
      if (lifetime.stopped && !this.first) throw lifetime.stoppedError();
      const decision = await observer.settle((snapshot) => this.decide(snapshot), this.asked);
      this.throwIfStillRejected(decision);
      if (decision.blocked) {
        if (await this.recheckBlock(decision)) continue;
        return this.refused(decision);
      }
      if (decision.action !== "none" && lifetime.stopped) throw lifetime.stoppedError();
      if (this.recheck(decision)) continue;
      if (decision.action === "none") {
        const adopted = this.step.decision.action === "create" && !this.created;
        return this.ended("reached", { adopted, findings: decision.findings });
      }
      if (!this.first) this.listener.started(decision);
      this.first ??= decision;

      const pending = decision.writes.filter((write) => write.waits || !this.done.has(stableJson(write)));
      const onlyRepeats = pending.length < decision.writes.length && pending.every((write) => write.waits);
      if (pending.length === 0 || onlyRepeats) await this.awaitReadBack(decision);
      else await this.write(pending, decision);
    }
  }

  /** Records expected facts as asked too, so that they are read again with the rest. */
  private decide(snapshot: Snapshot): Decision {
    return this.deps.judge(this.step, {
      get: (fact, key) => snapshot.get(fact, key),
      expect: (fact, key = "") => {
        this.asked.push({ fact, key });
        snapshot.expect(fact, key);
      },
    });
  }

  private throwIfStillRejected({ writes, blocked }: Decision): void {
    if (!this.rejected) return;
    const { write, error } = this.rejected;
    if (blocked || writes.some((other) => stableJson(other) === write)) throw error;
  }

  /** The plan did not block this step, so the block may come from a stale read or another run's half-made change. */
  private async recheckBlock({ blocked }: Decision): Promise<boolean> {
    const { lifetime, rereads } = this.deps;
    if (blocked?.code === UNREADABLE || this.blockRechecks >= MAX_BLOCK_RECHECKS || lifetime.stopped)
      return false;
    await lifetime.sleep(1000 * this.blockRechecks++);
    rereads.all(this.asked);
    this.rechecked = "all";
    return true;
  }

  /** Reads again before a write that has no version check, or whose plan is old. A create needs neither: it gets a 409. */
  private recheck({ recheck = [], action }: Decision): boolean {
    const { rereads } = this.deps;
    const outdated = rereads.planIsOld && !this.first && action !== "create" && action !== "none";
    const facts = outdated ? [...recheck, ...this.step.goal.describedBy] : recheck;
    const { rechecked } = this;
    // What one reread shows may call for another.
    if (rechecked === "all" || facts.every((fact) => rechecked.includes(fact))) return false;
    this.rechecked = [...rechecked, ...facts];
    rereads.only(facts, this.asked);
    return true;
  }

  private async write(writes: Write[], decision: Decision): Promise<void> {
    for (const write of writes) {
      try {
        await this.deps.perform(write, (message) => {
          this.lastWaitReason = message;
          this.listener.say(message);
        });
      } catch (error) {
        return this.recover(write, error, decision);
      }
      this.lastWaitReason = undefined;
      if (write.waits) continue;
      this.done.add(stableJson(write));
      this.wrote = true;
      this.created ||= decision.action === "create";
      this.backoff.reset();
    }
    this.backoff.reset();
    this.rechecked = "all";
    if (decision.usableOnceWritten) this.listener.usable();
    if (++this.rounds <= MAX_ROUNDS) return;
    throw new Failure(
      "not-converging",
      `It still differs after ${MAX_ROUNDS} rounds of writes. Something else may be changing it.`,
    );
  }

  private async recover(write: Write, error: unknown, decision: Decision): Promise<void> {
    // AWS words "that is done already" in many ways, and a call that got no answer may have worked.
    if (isCallError(error, "invalid", "transient") && !this.rejected && !write.waits) {
      this.rejected = { write: stableJson(write), error };
    } else if (isCallError(error, "conflict", "not-found", "propagating")) {
      const usual = error.kind === "propagating" ? PROPAGATION_TIMEOUT_MS : CONFLICT_TIMEOUT_MS;
      if (this.backoff.hasExceeded(Math.max(usual, this.step.goal.retryForMs ?? 0))) throw error;
      if (error.kind === "not-found" && decision.action === "create") this.rewriteIfOverdue();
    } else {
      throw error;
    }
    this.rechecked = [];
    await this.pauseAndForget(error.message);
  }

  private async awaitReadBack(decision: Decision): Promise<void> {
    if (this.backoff.hasExceeded(READ_BACK_TIMEOUT_MS)) {
      if (decision.waitsFor) throw new Failure("not-converging", `${decision.waitsFor} Then run again.`);
      const paths = decision.fields.map((field) => field.path).join(", ");
      throw new Failure(
        "not-converging",
        `It does not read back as written (${paths || decision.reason}). Something else may be changing it; run again.`,
      );
    }
    if (decision.action !== "replace") this.rewriteIfOverdue();
    await this.pauseAndForget(decision.waitsFor ?? "the change is not visible yet");
  }

  private rewriteIfOverdue(): void {
    if (this.rewritten || !this.backoff.hasExceeded(REWRITE_AFTER_MS)) return;
    this.rewritten = true;
    this.done.clear();
  }

  private async pauseAndForget(why: string): Promise<void> {
    this.lastWaitReason = why;
    if (this.backoff.pauses === 4) this.listener.say(why);
    await this.backoff.pause();
    this.deps.rereads.only(this.step.goal.describedBy, this.asked);
  }

  private refused(decision: Decision): Outcome {
    const { blocked } = decision;
    if (blocked?.code === UNREADABLE) {
      if (this.deps.lifetime.stopped) return this.interrupted(blocked.message);
      this.first ??= decision;
      return this.ended("failed", { error: blocked.message });
    }
    const planned = this.step.decision;
    const shown = this.wrote && planned.action !== "none" ? { ...planned, blocked } : decision;
    return this.ended(this.wrote ? "failed" : "skipped", { decision: shown, error: blocked?.message });
  }

  /** The run has stopped. The error includes what the step was waiting for, which is the real cause of a timeout. */
  private interrupted(why: string): Outcome {
    if (!this.first) return this.ended("skipped", { error: why });
    const progress = this.wrote ? "Writes were made, but the change is not confirmed" : "It may be under way";
    const sentences = [
      why,
      this.lastWaitReason ? `Last seen: ${this.lastWaitReason}` : progress,
      "Run again to finish",
    ];
    return this.ended("failed", { error: sentences.map((text) => text.replace(/\.?$/, ".")).join(" ") });
  }

  private ended(state: Outcome["state"], rest: Partial<Outcome>): Outcome {
    const decision = this.step.decision.action === "none" ? this.first : undefined;
    return { state, changed: this.first !== undefined, decision, ...rest };
  }
}
