import { letOthersRun } from "../pace.ts";
import type { Job } from "./job.ts";
import type { Pool } from "./pool.ts";

/** How long quick jobs may hold the event loop between them before other work gets a turn. */
const INLINE_MS = 25;

/** The most input, in bytes or characters, on which linear work may be done on the event loop. */
export const QUICK_SIZE = 256 * 1024;

export interface JobOptions {
  /** Counted from when a helper process starts on it. */
  seconds: number;
  signal?: AbortSignal;
  /** Whose work it is. Each has helpers of its own, so that a client never waits behind the tools of agents. */
  owner?: "tools" | "clients";
}

const pools: { tools?: Pool; clients?: Pool } = {};

/**
 * Runs `job` in a helper process. Throws what the job throws, a `JobTooCostly`, or the reason of `signal`. A worker
 * thread would not do: `terminate()` does not stop a regular expression.
 */
export async function runJob<Input, Result>(
  { module, name }: Job<Input, Result>,
  input: Input,
  { seconds, signal, owner = "tools" }: JobOptions,
): Promise<Awaited<Result>> {
  const { Pool } = await import("./pool.ts");
  const pool = pools[owner] ??= new Pool();
  return await pool.run({ module, name, input }, seconds, signal) as Awaited<Result>;
}

/** The time spent on jobs in this process since it last let other work run. */
let inlineMs = 0;
let pause: Promise<void> | null = null;

async function rest(): Promise<void> {
  await letOthersRun();
  inlineMs = 0;
  pause = null;
}

/**
 * `runJob` for a synchronous job that is nearly always quick. It runs in this process, with no time limit, if the caller
 * can tell from the input that it takes a few milliseconds at most. So ordinary input starts no helper.
 */
export async function runQuickJob<Input, Result>(
  job: Job<Input, Result>,
  input: Input,
  { isQuick, ...options }: JobOptions & { isQuick: boolean },
): Promise<Result> {
  if (!isQuick) return await runJob(job, input, options);
  while (inlineMs > INLINE_MS) await pause;
  // Begun at once, so that only jobs with no turn of the event loop between them are added up.
  pause ??= rest();
  const began = performance.now();
  try {
    return job.run(input) as Result;
  } finally {
    inlineMs += performance.now() - began;
  }
}
