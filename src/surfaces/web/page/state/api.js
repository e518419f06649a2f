/** @import { ProblemDocument } from "../../../../contract/mod.ts" */
import { problemText } from "../text/errors.js";

/** An error response. The status is 0 if the server could not be reached. */
export class ApiError extends Error {
  /** @param {number} status @param {Partial<ProblemDocument>} [problem] */
  constructor(status, problem = {}) {
    super(problemText(status, problem));
    this.status = status;
    this.problem = problem;
  }
}

/** @param {unknown} error @param {number} status */
export const isStatus = (error, status) => error instanceof ApiError && error.status === status;

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);

/** Emits `unauthorized` when the login has ended. */
export const apiEvents = new EventTarget();

/**
 * @typedef {object} Options
 * @property {unknown} [body]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {number} [seconds] After this long, the connection is taken for dead.
 */

/**
 * @param {string} method
 * @param {string} path Under /v1.
 * @param {Options} [options]
 */
export async function exchange(method, path, { body, headers, signal, seconds = 30 } = {}) {
  const late = AbortSignal.timeout(seconds * 1000);
  let response, text;
  try {
    response = await fetch(`v1/${path}`, {
      method,
      headers: {
        Accept: "application/json",
        "Content-Type": "application/json",
        "Holdpoint-Surface": "web",
        ...headers,
      },
      body: JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, late]) : late,
      cache: "no-store",
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0);
  }
  signal?.throwIfAborted();
  // A proxy's own pages are not JSON.
  const json = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  if (response.status === 401 && path !== "login") apiEvents.dispatchEvent(new Event("unauthorized"));
  if (response.status >= 400) throw new ApiError(response.status, json);
  return { json, etag: response.headers.get("etag") };
}

/**
 * @template [T=void]
 * @param {string} method @param {string} path @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function api(method, path, options) {
  return (await exchange(method, path, options)).json;
}

/**
 * Every item of a list.
 * @template T
 * @param {string} path @param {Options} [options] @param {string | null} [cursor]
 * @returns {Promise<T[]>}
 */
export async function listAll(path, options, cursor = null) {
  const { json } = await exchange("GET", `${path}?limit=1000${cursor ? `&cursor=${cursor}` : ""}`, options);
  return json.next_cursor ? [...json.items, ...await listAll(path, options, json.next_cursor)] : json.items;
}

/** `crypto.randomUUID` is missing where the page is served over plain HTTP. */
export function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
