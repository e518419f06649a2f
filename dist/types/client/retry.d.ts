// Built from src/ by `deno task build`. Do not edit.
import { type Call } from "./transport.js";
/** Calls a route, as `Client.call` does. */
export interface Caller {
    call<T>(method: string, route: string, call?: Call): Promise<T>;
}
/** How long a long poll is held: less than the time after which proxies close a quiet connection. */
export declare const WAIT_SECONDS = 30;
/** The pause between the attempts of one loop. It grows, and starts anew after an attempt that lasted a while. */
export declare function growingPause(): (signal?: AbortSignal) => Promise<void>;
/** Calls a route that is safe to repeat, until the server answers. Gives undefined if `stop` aborts first. */
export declare function callUntilAnswered<T>(client: Caller, method: string, route: string, { onRetry, ...call }: Call & {
    onRetry?(error: unknown): void;
}, stop?: AbortSignal): Promise<T | undefined>;
