import { join, relative } from "node:path";
import { LIMITS } from "../../contract/mod.ts";
import { isOwn } from "../../policy/folders.ts";
import type { Intent } from "../../policy/intent.ts";
import { isInside } from "../../support/files.ts";
import { type Log, messageOf } from "../../support/log.ts";
import type { RunContext } from "../tool.ts";
import type { Archive, CallRecord } from "./archive.ts";
import { CommandWatch } from "./commands.ts";
import { findGit } from "./coverage.ts";
import { changedAt, compare, type Entry, REASONS, type Snapshot, takeSnapshot } from "./snapshot.ts";

/** The snapshot before a call. It is on disk, so that the server which collects the call can compare with it. */
interface Pending {
  run_id: string;
  entries: [string, Entry][];
  /** Set if nothing can be recorded, and says why. */
  omitted?: CallRecord["omitted"];
}

/** The latest command's is kept, since it saves the next from reading files that have not changed. */
const PENDING = { command: "before-command", write: "before-write" };

function notRecorded(why: string): CallRecord["omitted"] {
  return [{ path: null, reason: `What one call changed was not recorded: ${why}.` }];
}

function whyFailed(error: unknown): string {
  const timedOut = error instanceof DOMException && error.name === "TimeoutError";
  return timedOut ? `the snapshot took more than ${LIMITS.snapshotSeconds} s` : messageOf(error);
}

/**
 * Records what one run of a call changes, from a snapshot just before it and one just after. So what a person does
 * between calls is nobody's change. A snapshot that fails is recorded as an omission, and never fails the call.
 */
export class Recorder {
  constructor(private readonly archive: Archive, private readonly context: RunContext, private readonly log: Log) {}

  async begin(intent: Intent & { effect: "command" | "write" }): Promise<void> {
    const { archive, context } = this;
    const name = PENDING[intent.effect];
    const pending: Pending = { run_id: context.run.id, entries: [] };
    try {
      if (intent.effect === "command") {
        const signal = AbortSignal.any([context.signal, AbortSignal.timeout(LIMITS.snapshotSeconds * 1000)]);
        pending.entries = [...await this.#watch(signal).before(new Map(archive.read<Pending>(name)?.entries))];
      } else if (isOwn(intent.path, context)) {
        return;
      } else if (isInside(intent.path, context.workspace)) {
        const path = relative(context.workspace, intent.path);
        pending.entries = [...await takeSnapshot(context.workspace, [path], archive)];
      } else pending.omitted = [{ path: intent.path, reason: REASONS.outside }];
    } catch (error) {
      context.signal.throwIfAborted();
      pending.omitted = notRecorded(whyFailed(error));
    }
    this.#tryTo(() => {
      archive.saveUsage();
      archive.write(name, pending);
    });
  }

  /** For a call that has ended. `endedAt` is given if that may have been long ago. Safe to repeat. */
  async finish(effect: "command" | "write", endedAt = Infinity): Promise<void> {
    const pending = this.#pending(effect);
    if (!pending) return;
    try {
      const before: Snapshot = new Map(pending.entries);
      const record = pending.omitted ? { steps: [], omitted: pending.omitted } : await this.#compare(effect, before);
      this.#save(endedAt === Infinity ? record : this.#withoutLater(record, endedAt));
    } catch (error) {
      this.#tryTo(() => this.#save({ steps: [], omitted: notRecorded(whyFailed(error)) }));
    }
  }

  /** For a call whose result was lost. Whatever has changed since it began may be a person's work. */
  lose(effect: "command" | "write"): void {
    if (!this.#pending(effect)) return;
    this.#tryTo(() => this.#save({ steps: [], omitted: notRecorded("its result was lost") }));
  }

  #pending(effect: "command" | "write"): Pending | null {
    const { archive, context: { call, run } } = this;
    const pending = this.#tryTo(() => archive.read<Pending>(PENDING[effect]));
    return pending?.run_id === run.id && !archive.hasRecord(call.turn_id, run.id) ? pending : null;
  }

  async #compare(effect: "command" | "write", before: Snapshot): Promise<CallRecord> {
    const { archive, context: { workspace } } = this;
    if (effect === "write") return compare(before, await takeSnapshot(workspace, before.keys(), archive));
    // Not the call's signal: what a cancelled command did is wanted too.
    const watch = this.#watch(AbortSignal.timeout(LIMITS.snapshotSeconds * 1000));
    return await watch.after(before, archive.path(PENDING.command));
  }

  #withoutLater({ steps, omitted }: CallRecord, endedAt: number): CallRecord {
    const groups = Object.groupBy(
      steps,
      ({ path }) => changedAt(join(this.context.workspace, path)) > endedAt ? "later" : "own",
    );
    const later = groups.later?.map(({ path }) => ({ path, reason: REASONS.later })) ?? [];
    return { steps: groups.own ?? [], omitted: [...omitted, ...later] };
  }

  #watch(signal: AbortSignal): CommandWatch {
    const { archive, context } = this;
    const place = findGit(context.workspace, Boolean(context.confinedTo));
    if ("note" in place) throw new Error("the workspace is no longer in a git repository");
    return new CommandWatch(place, archive, context, signal);
  }

  #save(record: CallRecord): void {
    this.archive.saveRecord(this.context.call.turn_id, this.context.run.id, record);
    this.archive.saveUsage();
  }

  #tryTo<T>(step: () => T): T | null {
    try {
      return step();
    } catch (error) {
      this.log("warn", "snapshot not kept", { session_id: this.context.sessionId, error: messageOf(error) });
      return null;
    }
  }
}
