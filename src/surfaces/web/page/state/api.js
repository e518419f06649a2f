/** @import { Call } from "../../../../client/transport.ts" */
/** @import { Page } from "../../../../contract/mod.ts" */
import { framesOf } from "holdpoint/frames";
import { Problem } from "holdpoint/problem";
import { exchange, send, Unreachable } from "holdpoint/transport";
import { problemText } from "../text/errors.js";

/** @param {unknown} error @param {number} status */
export const isStatus = (error, status) => error instanceof Problem && error.status === status;

/** @param {unknown} error */
export function messageOf(error) {
  if (error instanceof Unreachable) return "The server cannot be reached.";
  if (error instanceof Problem) return problemText(error);
  return error instanceof Error ? error.message : String(error);
}

/** Emits `unauthorized` when the login has ended. */
export const apiEvents = new EventTarget();

/** After `seconds`, the connection is taken for dead. @typedef {Call & { seconds?: number }} Options */

/** Under whatever path a proxy has put the server. */
const SERVER = new URL(".", location.origin + location.pathname).href;

/** @param {AbortSignal} signal */
function transportWith(signal) {
  const uncached = (/** @type {Request} */ request) => fetch(request, { signal, cache: "no-store" });
  return { url: SERVER, token: "", surface: "web", fetch: uncached };
}

/** @param {unknown} error @param {string} path @param {AbortSignal} [signal] @returns {never} */
function failed(error, path, signal) {
  signal?.throwIfAborted();
  if (isStatus(error, 401) && path !== "login") apiEvents.dispatchEvent(new Event("unauthorized"));
  throw error;
}

/**
 * The frames of one connection to a stream. Unlike an EventSource, it sees a refusal and a missing heartbeat.
 * @param {string} path Under /v1. @param {AbortSignal} signal
 */
export async function* apiFrames(path, signal) {
  const headers = { Accept: "text/event-stream" };
  const { body } = await send(transportWith(signal), "GET", `/v1/${path}`, { headers })
    .catch((error) => failed(error, path, signal));
  if (body) yield* framesOf(body, signal);
  signal.throwIfAborted();
}

/**
 * Throws a Problem or Unreachable, as the typed client does.
 * @template [T=void]
 * @param {string} method @param {string} path Under /v1. @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function api(method, path, { seconds = 30, ...call } = {}) {
  const late = AbortSignal.timeout(seconds * 1000);
  const signal = call.signal ? AbortSignal.any([call.signal, late]) : late;
  const reply = await exchange(transportWith(signal), method, `/v1/${path}`, call)
    .catch((error) => failed(error, path, call.signal));
  call.signal?.throwIfAborted();
  return reply.json;
}

/**
 * The first `pages` pages of a list, as one.
 * @template {Page<unknown>} P
 * @param {string} url @param {number} pages @param {AbortSignal} signal @param {string | null} [cursor]
 * @returns {Promise<P>}
 */
export async function firstPages(url, pages, signal, cursor) {
  /** @type {P} */
  const page = await api("GET", cursor ? `${url}&cursor=${encodeURIComponent(cursor)}` : url, { signal });
  if (pages <= 1 || !page.next_cursor) return page;
  const rest = await firstPages(url, pages - 1, signal, page.next_cursor);
  return { ...page, items: [...page.items, ...rest.items], next_cursor: rest.next_cursor };
}

/** @template T @param {string} path @param {AbortSignal} signal @returns {Promise<T[]>} */
export async function listAll(path, signal) {
  return /** @type {T[]} */ ((await firstPages(`${path}?limit=1000`, Infinity, signal)).items);
}

/** `crypto.randomUUID` is missing where the page is served over plain HTTP. */
export function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
