import type { Frame, InboxRequest } from "../contract/mod.ts";
import { framesOf } from "./frames.ts";
import { growingPause } from "./retry.ts";
import { isTransient, send, type Transport } from "./transport.ts";

export interface FollowOptions {
  /** The seq of the last event that the caller has. */
  after?: number;
  /** Ends the iteration. */
  signal?: AbortSignal;
  /** Called when the connection is lost. The next `open_requests` frame means that it is back. */
  onDisconnect?(): void;
}

/**
 * A stream's frames, each once and in order, across any number of lost connections and restarts. An `open_requests`
 * frame that was cut is made whole by `listPending`, and may then have a request whose `request_opened` is yet to come.
 */
export async function* follow(
  transport: Transport,
  path: string,
  { after = 0, signal, onDisconnect }: FollowOptions,
  listPending: () => Promise<InboxRequest[]>,
): AsyncGenerator<Frame> {
  const pause = growingPause();
  let isLost = false;
  while (!signal?.aborted) {
    try {
      const headers = { Accept: "text/event-stream", "Last-Event-ID": String(after) };
      const response = await send(transport, "GET", path, { headers, signal });
      for await (const frame of framesOf(response.body!, signal)) {
        isLost = false;
        if (frame.type === "reset") after = 0;
        else if (frame.type !== "open_requests") after = frame.seq;
        const isCut = frame.type === "open_requests" && frame.truncated;
        yield isCut ? { type: "open_requests", items: await listPending() } : frame;
      }
    } catch (error) {
      if (!signal?.aborted && !isTransient(error)) throw error;
    }
    if (signal?.aborted) return;
    if (!isLost) onDisconnect?.();
    isLost = true;
    await pause(signal);
  }
}
