// Built from src/ by `deno task build`. Do not edit.
import type { ClaimedCall } from "../contract/mod.js";
import { type Caller } from "./retry.js";
export interface WorkContext {
    call: ClaimedCall;
    /** Aborts once the result is no longer wanted: the turn was cancelled, or another worker has the call. */
    signal: AbortSignal;
}
/** Runs one call. What it returns is the result, as text or as JSON. What it throws is an error for the model. */
export type Handler<A = any> = (args: A, context: WorkContext) => unknown;
export interface WorkOptions {
    /** Stops the claiming. The calls in hand are finished and reported first. */
    signal?: AbortSignal;
    /** How many calls run at once. Default: 1. */
    concurrency?: number;
    /** Takes only this session's calls. */
    session_id?: string;
    /** How long this worker may be silent before its call counts as lost. */
    lease_seconds?: number;
}
/**
 * Claims calls of the tools that `handlers` names, runs each once, and reports it. It rides out restarts of the server,
 * and ends when `signal` aborts. A refusal, such as that of a revoked token, is thrown once the calls in hand have ended.
 */
export declare function work(client: Caller, handlers: Record<string, Handler>, { signal, concurrency, session_id, lease_seconds }?: WorkOptions): Promise<void>;
