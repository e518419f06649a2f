import { Problem } from "../contract/problem-error.ts";
import { SURFACE_HEADER } from "../contract/headers.ts";
import { abortableFetch } from "../support/net/fetch.ts";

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
export class Unreachable extends Error {
  override readonly name = "Unreachable";
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof Unreachable || (error instanceof Problem && error.status >= 502);
}

/** The fields of a JSON object; none for anything else, such as a proxy's error page. */
function jsonFields(text: string): { code?: string; detail?: string; [field: string]: unknown } {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** The Problem that an error response stands for. Throws if its body is cut short. */
async function problemOf(response: Response): Promise<Problem> {
  const { type: _type, title: _title, status: _status, code, detail, ...extra } = jsonFields(await response.text());
  return new Problem(response.status, code ?? "http_error", detail ?? `The server answered ${response.status}.`, extra);
}

/** One HTTP request. A refusal is thrown as a Problem, a failure to connect as Unreachable. */
export async function send(options: ClientOptions, method: string, path: string, call: Call = {}): Promise<Response> {
  const url = new URL(options.url.replace(/\/+$/, "") + path);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const headers = new Headers({
    Authorization: `Bearer ${options.token}`,
    Accept: "application/json",
    ...call.headers,
  });
  if (options.surface) headers.set(SURFACE_HEADER, options.surface);
  if (call.key) headers.set("Idempotency-Key", call.key);
  if (call.body !== undefined) headers.set("Content-Type", "application/json");
  const request = new Request(url, { method, headers, body: JSON.stringify(call.body), signal: call.signal });
  let problem: Problem;
  try {
    const response = await (options.fetch?.(request) ?? abortableFetch(request, { signal: call.signal }));
    if (response.status < 400) return response;
    problem = await problemOf(response);
  } catch (error) {
    call.signal?.throwIfAborted();
    throw new Unreachable(`cannot reach ${options.url}`, { cause: error });
  }
  throw problem;
}
