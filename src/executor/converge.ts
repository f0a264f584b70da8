import { asFailure, Failure } from "../model/failure.ts";
import { type Decision, UNREADABLE, type Write } from "../model/goal.ts";
import { stableJson } from "../model/json.ts";
import type { Fact, Snapshot } from "../model/snapshot.ts";
import type { Outcome, Step } from "../model/step.ts";
import { isCallError } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";
import type { Observer, Question } from "../observer/observer.ts";

/** What the executor needs of the world. It knows no kind of object. */
export interface Means {
  observer: Observer;
  lifetime: Lifetime;
  /** Decides a step afresh, with every guard. */
  judge: (step: Step, snapshot: Snapshot) => Decision;
  perform(write: Write, say: (message: string) => void): Promise<void>;
}

export interface Voice {
  started(decision: Decision): void;
  say: (message: string) => void;
}

const CONFLICT_PATIENCE_MS = 45_000;
const PROPAGATION_PATIENCE_MS = 120_000;
/** A write that stays unseen for this long may have been undone, so it is sent once more. */
const REWRITE_AFTER_MS = 12_000;
const READ_BACK_PATIENCE_MS = 60_000;
const MOST_ROUNDS = 20;
const RECHECKS_OF_A_REFUSAL = 4;

/**
 * Takes one goal from wherever it stands to `none`: decide, write, read back, and decide again. A 409 and a
 * stale read both lead back to the same decision, which is all that adoption is.
 */
export class Convergence {
  private readonly step: Step;
  private readonly means: Means;
  private readonly voice: Voice;
  private readonly asked: Question[] = [];
  private readonly done = new Set<string>();
  private first: Decision | undefined;
  private wrote = false;
  private created = false;
  private rechecks = 0;
  private rounds = 0;
  private pauses = 0;
  private stuckSince: number | undefined;
  private rewritten = false;

  constructor(step: Step, means: Means, voice: Voice) {
    this.step = step;
    this.means = means;
    this.voice = voice;
  }

  async run(): Promise<Outcome> {
    try {
      return await this.loop();
    } catch (error) {
      const untouched = isCallError(error, "stopped") && !this.first;
      return this.ended(untouched ? "skipped" : "failed", { error: asFailure(error).message });
    }
  }

  private async loop(): Promise<Outcome> {
    const { observer, judge } = this.means;
    for (;;) {
      const decision = await observer.settle((snapshot) => judge(this.step, snapshot), this.asked);
      if (await this.recheck(decision)) continue;
      if (decision.blocked) return this.refused(decision);
      if (decision.action === "none") {
        return this.ended("reached", { adopted: this.step.decision.action === "create" && !this.created });
      }
      if (this.means.lifetime.stopped) throw this.means.lifetime.stoppedError();
      if (!this.first) this.voice.started(decision);
      this.first ??= decision;

      const pending = decision.writes.filter((write) => write.waits || !this.done.has(stableJson(write)));
      const onlyRepeats = pending.length < decision.writes.length && pending.every((write) => write.waits);
      if (pending.length === 0 || onlyRepeats) await this.awaitReadBack(decision);
      else await this.write(pending, decision);
    }
  }

  /** A refusal is read again a few times, as it may rest on something that EKS has only just made. */
  private async recheck({ recheck, blocked }: Decision): Promise<boolean> {
    if (!recheck || this.rechecks >= (blocked ? RECHECKS_OF_A_REFUSAL : 1)) return false;
    if (this.rechecks > 0) await this.means.lifetime.sleep(1000 * this.rechecks);
    this.rechecks++;
    this.forget(recheck);
    return true;
  }

  private async write(writes: Write[], decision: Decision): Promise<void> {
    try {
      for (const write of writes) {
        await this.means.perform(write, this.voice.say);
        if (write.waits) continue;
        this.done.add(stableJson(write));
        this.wrote = true;
        this.created ||= decision.action === "create";
        this.stuckSince = undefined;
      }
    } catch (error) {
      if (!isCallError(error, "conflict", "not-found", "propagating")) throw error;
      const usual = error.kind === "propagating" ? PROPAGATION_PATIENCE_MS : CONFLICT_PATIENCE_MS;
      if (this.stuckFor() > Math.max(usual, this.step.goal.patienceMs ?? 0)) throw error;
      this.rechecks = 0;
      return this.pauseAndForget(error.message);
    }
    this.pauses = 0;
    this.rechecks = 1;
    if (++this.rounds <= MOST_ROUNDS) return;
    throw new Failure(
      "not-converging",
      `It still differs after ${MOST_ROUNDS} rounds of writes. Something else may be changing it.`,
    );
  }

  private async awaitReadBack(decision: Decision): Promise<void> {
    const waited = this.stuckFor();
    if (waited > READ_BACK_PATIENCE_MS) {
      const paths = decision.fields.map((field) => field.path).join(", ");
      throw new Failure(
        "not-converging",
        `It does not read back as written (${paths || decision.reason}). Something else may be changing it; run again.`,
      );
    }
    if (waited > REWRITE_AFTER_MS && !this.rewritten && decision.action !== "replace") {
      this.rewritten = true;
      this.done.clear();
    }
    await this.pauseAndForget("the change is not visible yet");
  }

  private stuckFor(): number {
    this.stuckSince ??= performance.now();
    return performance.now() - this.stuckSince;
  }

  private async pauseAndForget(why: string): Promise<void> {
    if (this.pauses === 4) this.voice.say(why);
    const pauseMs = Math.min(50 * 2 ** this.pauses++, 2000);
    await this.means.lifetime.sleep(pauseMs * (0.75 + Math.random() / 2));
    this.forget(this.step.goal.describedBy);
  }

  private forget(facts: Fact[]): void {
    for (const { fact, key } of this.asked) {
      if (facts.includes(fact)) this.means.observer.forget(fact, key);
    }
  }

  private refused(decision: Decision): Outcome {
    const { blocked } = decision;
    if (blocked?.code === UNREADABLE) {
      const untouched = this.means.lifetime.stopped && !this.first;
      this.first ??= untouched ? undefined : decision;
      return this.ended(untouched ? "skipped" : "failed", { error: blocked.message });
    }
    const planned = this.step.decision;
    const shown = this.wrote && planned.action !== "none" ? { ...planned, blocked } : decision;
    return this.ended(this.wrote ? "failed" : "skipped", { decision: shown, error: blocked?.message });
  }

  private ended(state: Outcome["state"], rest: Partial<Outcome>): Outcome {
    const decision = this.step.decision.action === "none" ? this.first : undefined;
    return { state, changed: this.first !== undefined, decision, ...rest };
  }
}
