// Built from src/ by `deno task build`. Do not edit.
export interface ClientOptions {
    url: string;
    token: string;
    /** Names the kind of client in the audit trail. */
    surface?: string;
    /** Takes the place of the network, for a server in the same process. */
    fetch?(request: Request): Response | Promise<Response>;
}
export interface Call {
    query?: Record<string, string | number | undefined>;
    body?: unknown;
    headers?: Record<string, string>;
    /** Sent as Idempotency-Key. */
    key?: string;
    signal?: AbortSignal;
}
/** No reply came, so it is not known whether the request took effect. */
export declare class Unreachable extends Error {
    readonly name = "Unreachable";
}
/** Whether the same request may succeed later. */
export declare function isTransient(error: unknown): boolean;
/** One HTTP request. A refusal is thrown as a Problem, a failure to connect as Unreachable. */
export declare function send(options: ClientOptions, method: string, path: string, call?: Call): Promise<Response>;
