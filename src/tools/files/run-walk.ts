import { LIMITS } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import { type Job, JobTooCostly } from "../../support/jobs/job.ts";
import { runJob } from "../../support/jobs/run.ts";
import { type Outcome, type RunContext, succeeded } from "../tool.ts";

/** The part of a context that can be sent to another process. */
function scopeOf(
  { call: _call, run: _run, input: _input, signal: _signal, output: _output, ...scope }: RunContext,
): Scope {
  return scope;
}

/** Runs a job that walks a folder. If it is stopped at a limit, the model is given `advice`. */
export async function runWalk<Input>(
  job: Job<Input & { scope: Scope }, Promise<string>>,
  input: Input,
  context: RunContext,
  advice: string,
): Promise<Outcome> {
  try {
    const options = { seconds: LIMITS.searchSeconds, signal: context.signal };
    return succeeded(await runJob(job, { ...input, scope: scopeOf(context) }, options));
  } catch (error) {
    throw error instanceof JobTooCostly ? new Error(`Gave up. ${error.message} ${advice}`) : error;
  }
}
