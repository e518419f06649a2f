// Built from src/ by `deno task build`. Do not edit.
import type { Transport } from "./transport.js";
/** A token, or a function that gets one. The function is called at first use, and again after a 401. */
export type TokenSource = string | (() => string | Promise<string>);
/** A `fetch` that logs in with the token, and renews it once for each request that is refused with a 401. */
export declare function fetchWithToken(source: TokenSource): Transport["fetch"];
