/** The web page loads this file too, so it uses nothing of Deno's. */
import { Problem } from "../contract/problem-error.ts";
import { SURFACE_HEADER } from "../contract/headers.ts";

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
export async function send(transport: Transport, method: string, path: string, call: Call = {}): Promise<Response> {
  const url = new URL(transport.url.replace(/\/+$/, "") + path);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const login = transport.token && { Authorization: `Bearer ${transport.token}` };
  const headers = new Headers({ ...login, Accept: "application/json", ...call.headers });
  if (transport.surface) headers.set(SURFACE_HEADER, transport.surface);
  if (call.key) headers.set("Idempotency-Key", call.key);
  if (call.body !== undefined) headers.set("Content-Type", "application/json");
  const body = call.content as RequestInit["body"] ?? JSON.stringify(call.body);
  const request = new Request(url, { method, headers, body, signal: call.signal });
  let problem: Problem;
  try {
    const response = await transport.fetch(request, call.signal);
    if (response.status < 400) return response;
    problem = await problemOf(response);
  } catch (error) {
    call.signal?.throwIfAborted();
    throw new Unreachable(`cannot reach ${transport.url}`, { cause: error });
  }
  throw problem;
}

/** `send`, and the reply's JSON, which a 204 and a 304 do not have. */
export async function exchange<T>(
  transport: Transport,
  method: string,
  path: string,
  call?: Call,
): Promise<{ json: T; headers: Headers }> {
  const response = await send(transport, method, path, call);
  try {
    return {
      json: [204, 304].includes(response.status) ? undefined : await response.json(),
      headers: response.headers,
    };
  } catch (error) {
    throw new Unreachable(`the reply from ${transport.url} was cut short or is not JSON`, { cause: error });
  }
}
