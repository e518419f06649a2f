/**
 * Work whose cost a model, a page or a file decides. `runJob` runs it where it can be stopped. Its input and result
 * must be plain data, and it must change nothing, since it may be cut off anywhere and run again.
 */
export interface Job<Input, Result> {
  /** The URL of the module that defines it, which a helper process imports. */
  module: string;
  name: string;
  run(input: Input): Result;
}

/** A job was stopped at its limit of time or memory. */
export class JobTooCostly extends Error {
  override readonly name = "JobTooCostly";
}

const defined = new Map<string, Job<unknown, unknown>>();

/** Call this at the top level of a module, with `import.meta.url` and a named function. */
export function defineJob<Input, Result>(module: string, run: (input: Input) => Result): Job<Input, Result> {
  const job = { module, name: run.name, run };
  defined.set(`${module}#${job.name}`, job);
  return job;
}

export async function loadJob(module: string, name: string): Promise<Job<unknown, unknown>> {
  await import(module);
  const job = defined.get(`${module}#${name}`);
  if (!job) throw new Error(`${module} defines no job named ${name}.`);
  return job;
}
