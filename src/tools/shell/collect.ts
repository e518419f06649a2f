import type { Redactor } from "../../config/secrets.ts";
import type { CallRun } from "../../store/rows.ts";
import { type Log, messageOf } from "../../support/log.ts";
import { neverEntered } from "../sandbox/entry.ts";
import { removePlanted } from "../sandbox/planted.ts";
import { AGAIN, CANCEL, DETACH, LOST, type RunContext, type RunResult } from "../tool.ts";
import { follow } from "./follow.ts";
import { liveOutput } from "./output.ts";
import { patienceFor, type Patiently } from "./patience.ts";
import { resultOf } from "./result.ts";
import type { Spool } from "./spool.ts";

/** Bubblewrap's exit code when it cannot set the sandbox up. */
const SETUP_FAILED = 1;
const SETUP_TRIES = 8;

/** Bubblewrap gives up if a path that it is to hide or guard has gone since it was found. A new look mends that. */
export function sandboxMayWorkNextTime(spool: Spool, run: CallRun): boolean {
  const triesLeft = (run.false_starts ?? 0) + 1 < SETUP_TRIES;
  return triesLeft && neverEntered(spool.folder) && spool.exitCode() === SETUP_FAILED && !spool.timedOut();
}

/** Passes on the output of one run of a command, and finds out how it ended. */
export class Collector {
  readonly patiently: Patiently;
  #streamed: number;
  #committing = false;

  constructor(
    private readonly spool: Spool,
    private readonly context: RunContext,
    private readonly redactor: Redactor,
    private readonly log: Log,
  ) {
    this.patiently = patienceFor(context, log);
    this.#streamed = context.call.streamed;
  }

  /** Follows the command to its end. `exited` is the wrapper's exit, if this process started it. */
  async collect(exited?: Promise<unknown>): Promise<RunResult> {
    const { spool, patiently, context: { signal, sessionId, run } } = this;
    try {
      const cancelled = (): boolean => signal.reason === CANCEL;
      const end = await follow(spool, { exited, signal, cancelled, patiently, progress: () => this.#passOnOutput() });
      if (end === "ended" && await patiently(() => sandboxMayWorkNextTime(spool, run))) return AGAIN;
      return await this.result(end === "stopped");
    } catch (error) {
      if (this.#committing || signal.reason === DETACH) throw error;
      // Failing to follow a command is not its result. It must not run on behind a request to run it again.
      this.log("error", "command lost", { session_id: sessionId, error: messageOf(error) });
      await patiently(() => spool.signal("SIGKILL")).catch(() => {});
      return LOST;
    }
  }

  /** The result of a command of which nothing is running. */
  async result(stopped = false): Promise<RunResult> {
    const { spool, patiently, context, redactor } = this;
    const warnings = await patiently(() => removePlanted(spool.folder));
    return await patiently(() => resultOf(spool, { stopped, streamed: this.#streamed, warnings }, context, redactor));
  }

  async #passOnOutput(): Promise<void> {
    const { spool, patiently, context, redactor } = this;
    const live = await patiently(() => neverEntered(spool.folder) ? null : liveOutput(spool, this.#streamed, redactor));
    if (!live) return;
    this.#committing = true;
    await context.output(live.text, live.streamed);
    this.#committing = false;
    this.#streamed = live.streamed;
  }
}
