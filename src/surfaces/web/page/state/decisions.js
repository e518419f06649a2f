/** @import { HistoryItem, InboxRequest, Page } from "../../../../contract/mod.ts" */
import { useEffect, useRef, useState } from "preact/hooks";
import { api, messageOf } from "./api.js";
import { inboxEvents } from "./inbox.js";

const LARGEST_PAGE = 1000;
const TYPING_MS = 150;
const BETWEEN_READS_MS = 300;
const RETRY_MS = 3000;
/** For the changes that no event tells of: a call that asks nobody, and one that ends with no outcome. */
const UNTOLD_MS = 5000;

/** @typedef {Record<"search" | "result" | "outcome" | "kind" | "by" | "hours", string>} HistoryFilter */

/**
 * Gives all that it has so far after each page, until that is `count` items or there are no more.
 * @param {HistoryFilter} filter @param {number} count @param {AbortSignal} [signal]
 */
export async function* readHistory({ hours, ...filter }, count, signal) {
  const since = hours && new Date(Date.now() - parseInt(hours) * 3_600_000).toISOString();
  /** @type {HistoryItem[]} */
  const items = [];
  /** @type {string | null} */
  let cursor = "";
  while (cursor !== null && items.length < count) {
    const limit = String(Math.min(count - items.length, LARGEST_PAGE));
    const query = new URLSearchParams(Object.entries({ ...filter, since, limit, cursor }).filter(([, it]) => it));
    /** @type {Page<HistoryItem>} */
    const page = await api("GET", `history?${query}`, { signal });
    items.push(...page.items);
    cursor = page.next_cursor;
    yield { items, hasOlder: cursor !== null };
  }
}

/** The latest `count` decisions that match, kept current. @param {HistoryFilter} filter @param {number} count */
export function useHistory(filter, count) {
  const [state, setState] = useState({
    items: /** @type {HistoryItem[]} */ ([]),
    hasOlder: false,
    loading: true,
    error: "",
  });
  const last = useRef(filter);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const { search } = last.current;
    /** While the rows on screen are still right, they stay until all of their successors have come. */
    let keepsRows = last.current === filter && state.items.length > 0;
    last.current = filter;
    let isStale = false;
    let wake = () => {};
    const outdate = () => (isStale = true, wake());
    const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));

    /** Says when to read again unasked, if ever. */
    const read = async () => {
      let found = { items: state.items, hasOlder: false };
      for await (found of readHistory(filter, count, signal)) {
        if (!keepsRows) setState({ ...found, loading: true, error: "" });
      }
      setState({ ...found, loading: false, error: "" });
      keepsRows = true;
      return filter.result === "unasked" || found.items.some((it) => it.outcome === "running") ? UNTOLD_MS : 0;
    };
    const follow = async () => {
      if (search !== filter.search) await pause(TYPING_MS);
      while (!signal.aborted) {
        isStale = false;
        const began = performance.now();
        const againMs = await read().catch((failure) => {
          const error = messageOf(failure);
          if (!signal.aborted) {
            setState((now) => ({ ...now, items: keepsRows ? now.items : [], loading: false, error }));
          }
          return RETRY_MS;
        });
        // However busy the inbox is, a long search keeps the server at work for only a part of the time.
        await pause(Math.max(BETWEEN_READS_MS, 2 * (performance.now() - began)));
        if (isStale) continue;
        await new Promise((resolve) => (wake = () => resolve(null), againMs && setTimeout(resolve, againMs)));
      }
    };
    inboxEvents.addEventListener("resync", outdate, { signal });
    inboxEvents.addEventListener("request", (event) => {
      const { status, voided } = /** @type {CustomEvent<InboxRequest>} */ (event).detail;
      if (status !== "pending" || voided) outdate();
    }, { signal });
    setState((now) => ({ ...now, loading: true }));
    follow();
    return () => leaving.abort();
  }, [filter, count]);
  return state;
}
