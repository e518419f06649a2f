// Built from src/ by `deno task build`. Do not edit.
import type { InboxRequest, Page } from "../contract/mod.js";
/** Every item of a list, a page at a time. */
export declare function allPages<T>(page: (query: {
    cursor?: string;
    limit: number;
}) => Promise<Page<T>>): Promise<T[]>;
/** Tries `request` until the server answers it, under one idempotency key, so that it takes effect once. */
export declare function persistently<T>(request: (retry: {
    key: string;
}) => Promise<T>, signal?: AbortSignal): Promise<T>;
/** The closed request, if `error` says that an answer came too late; otherwise null. */
export declare function closedFirst(error: unknown): InboxRequest | null;
