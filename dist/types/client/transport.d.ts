// Built from src/ by `deno task build`. Do not edit.
export interface ClientOptions {
    url: string;
    /** If it is empty, none is sent, and a browser logs in with its cookie. */
    token: string;
    /** Names the kind of client in the audit trail. */
    surface?: string;
    /** Takes the place of the network, for a server in the same process. */
    fetch?(request: Request): Response | Promise<Response>;
}
export interface Transport extends Omit<ClientOptions, "fetch"> {
    fetch(request: Request, signal?: AbortSignal): Response | Promise<Response>;
}
export interface Call {
    query?: Record<string, string | number | undefined>;
    body?: unknown;
    /** Sent as it is, in place of JSON. */
    content?: string | Uint8Array | Blob;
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
export declare function send(transport: Transport, method: string, path: string, call?: Call): Promise<Response>;
/** `send`, and the reply's JSON, which a 204 and a 304 do not have. */
export declare function exchange<T>(transport: Transport, method: string, path: string, call?: Call): Promise<{
    json: T;
    headers: Headers;
}>;
