import { createContext, Script } from "node:vm";

export const TIMED_OUT = Symbol("timed out");

const context = createContext({});
const script = new Script("work()");

/**
 * Runs synchronous `work` on this thread, and cuts it off after `ms`, even inside a regular expression. Its `finally`
 * blocks then do not run. One call of a built-in, such as `JSON.parse` or `indexOf`, is not cut off.
 *
 * Only for helper processes. If `work` ends just as its time is up, Deno may cut off whatever runs next in its place.
 */
export function withTimeLimit<T>(ms: number, work: () => T): T | typeof TIMED_OUT {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: ms });
  } catch (error) {
    if ((error as { code?: string } | null)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return TIMED_OUT;
    throw error;
  } finally {
    context.work = null;
  }
}
