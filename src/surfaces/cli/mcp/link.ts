/** The way to the gateway over HTTP. It speaks a 2025 revision whatever the client does, since only those can resume. */
import { createParser } from "eventsource-parser";
import { growingPause } from "../../../client/retry.ts";
import { messageOf } from "../../../support/log.ts";
import { abortableFetch } from "../../../support/net/fetch.ts";

export const REVISION = "2025-11-25";
const NOTIFY_MS = 1000;

export type Fields = Record<string, unknown>;
export type Reply = { result: Fields } | { error: { code: number; message: string; data?: unknown } };

export interface Listener {
  onEventId?(id: string): void;
  onProgress?(report: Fields): void;
}

/** Holdpoint turned the message down, and would do so again. */
export class Refused extends Error {}
/** No reply came. The message may have arrived. */
export class Unanswered extends Error {}

async function refusalOf(response: Response): Promise<Error> {
  const { status, url } = response;
  const { detail, error } = Object(await response.json().catch(() => null));
  const said = detail ?? error?.message ?? `The status is ${status}.`;
  if (status >= 500 || status === 408 || status === 429) return new Unanswered(said);
  if (status !== 401 && status !== 403) return new Refused(`${url} refused the request: ${said}`);
  return new Refused(`${url} refused HOLDPOINT_TOKEN: ${said} "holdpoint mcp config CLIENT" makes one that it takes.`);
}

async function replyIn(response: Response, listener: Listener): Promise<Reply> {
  if (!response.ok) throw await refusalOf(response);
  if (!response.headers.get("content-type")?.startsWith("text/event-stream")) {
    await response.body?.cancel();
    throw new Refused(`${response.url} is not Holdpoint's gateway. Check HOLDPOINT_URL.`);
  }
  let reply: Reply | undefined;
  const parser = createParser({
    onEvent({ id, data }) {
      if (id) listener.onEventId?.(id);
      const message = data ? JSON.parse(data) : {};
      if (message.method === "notifications/progress") listener.onProgress?.(message.params);
      else if (message.result || message.error) reply = message;
    },
  });
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
  if (!reply) throw new Unanswered("the reply was cut short");
  return reply;
}

/** Tries until there is an answer, or `deadline` has passed. Only for what is safe to send twice. */
export async function retried<T>(deadline: number, signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  const pause = growingPause();
  while (true) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unanswered) || signal.aborted || Date.now() >= deadline) throw error;
    }
    await pause(signal);
  }
}

export class Link {
  /** `findUrl` is asked each time, since a server that was found on this machine may come back on another port. */
  constructor(private readonly findUrl: () => string | undefined, private readonly token: string) {}

  #fetch(init: RequestInit, more: Record<string, string> = {}): Promise<Response> {
    const url = this.findUrl();
    if (!url) return Promise.reject(new Error("no server is running"));
    const headers = {
      Authorization: `Bearer ${this.token}`,
      Accept: "application/json, text/event-stream",
      "Content-Type": "application/json",
      "MCP-Protocol-Version": REVISION,
      ...more,
    };
    return abortableFetch(url, { ...init, headers, redirect: "manual" });
  }

  #post(message: Fields, signal: AbortSignal): Promise<Response> {
    return this.#fetch({ method: "POST", body: JSON.stringify({ jsonrpc: "2.0", ...message }), signal });
  }

  #read(response: Promise<Response>, listener: Listener): Promise<Reply> {
    return response.then((it) => replyIn(it, listener)).catch((error) => {
      throw error instanceof Refused ? error : new Unanswered(messageOf(error));
    });
  }

  /** Sends it once. Ids are random, since a cancel names only its token and id, and bridges may share a token. */
  request(message: Fields, signal: AbortSignal, listener: Listener = {}): Promise<Reply> {
    return this.#read(this.#post({ id: crypto.randomUUID(), ...message }, signal), listener);
  }

  /** Goes on with the reply that had this event. */
  resume(eventId: string, signal: AbortSignal, listener: Listener): Promise<Reply> {
    return this.#read(this.#fetch({ signal }, { "Last-Event-ID": eventId }), listener);
  }

  async cancel(requestId: string): Promise<void> {
    const message = { method: "notifications/cancelled", params: { requestId } };
    await this.#post(message, AbortSignal.timeout(NOTIFY_MS)).then((it) => it.body?.cancel()).catch(() => {});
  }
}
