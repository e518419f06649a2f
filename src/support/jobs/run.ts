import { letOthersRun } from "../pace.ts";
import type { Job } from "./job.ts";
import type { Pool } from "./pool.ts";

/** How long a job may hold the event loop before it is moved to a helper process. */
const INLINE_MS = 25;

/** The most input, in bytes or characters, on which linear work may be done on the event loop. */
const QUICK_SIZE = 256 * 1024;

export interface JobOptions {
  /** Counted from when a helper process starts on it. */
  seconds: number;
  signal?: AbortSignal;
}

let pool: Pool | undefined;

/** Runs `job` in a helper process. Throws what the job throws, a `JobTooCostly`, or the reason of `signal`. */
export async function runJob<Input, Result>(
  { module, name }: Job<Input, Result>,
  input: Input,
  { seconds, signal }: JobOptions,
): Promise<Awaited<Result>> {
  const { Pool } = await import("./pool.ts");
  pool ??= new Pool();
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
 * `runJob` for a synchronous job that is nearly always quick. It is first tried in this process for a few milliseconds,
 * so ordinary input starts no helper. Input whose `size` is over `QUICK_SIZE` gets no such try, since one call of
 * a built-in cannot be cut off. Without `size`, the caller must know that the input is small.
 */
export async function runQuickJob<Input, Result>(
  job: Job<Input, Result>,
  input: Input,
  { size = 0, ...options }: JobOptions & { size?: number },
): Promise<Result> {
  if (size > QUICK_SIZE) return await runJob(job, input, options);
  const { TIMED_OUT, withTimeLimit } = await import("./time-limit.ts");
  while (inlineMs > INLINE_MS) await (pause ??= rest());
  const began = performance.now();
  try {
    const result = withTimeLimit(INLINE_MS, () => job.run(input));
    if (result !== TIMED_OUT) return result as Result;
  } finally {
    inlineMs += performance.now() - began;
  }
  return await runJob(job, input, options);
}
