import { LIMITS } from "../contract/limits.ts";
import type { InboxRequest, Page } from "../contract/mod.ts";
import { Problem } from "../contract/problem-error.ts";
import { growingPause } from "./retry.ts";
import { isTransient } from "./transport.ts";

/** Every item of a list, a page at a time. */
export async function allPages<T>(page: (query: { cursor?: string; limit: number }) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const next = await page({ cursor, limit: LIMITS.pageItems });
    items.push(...next.items);
    cursor = next.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

/** Tries `request` until the server answers it, under one idempotency key, so that it takes effect once. */
export async function persistently<T>(
  request: (retry: { key: string }) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const key = crypto.randomUUID();
  const pause = growingPause();
  while (true) {
    try {
      return await request({ key });
    } catch (error) {
      if (!isTransient(error) || signal?.aborted) throw error;
      await pause(signal);
    }
  }
}

/** The closed request, if `error` says that an answer came too late; otherwise null. */
export function closedFirst(error: unknown): InboxRequest | null {
  return error instanceof Problem && error.code === "already_closed" ? error.extra.request as InboxRequest : null;
}
