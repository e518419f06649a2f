import { LIMITS } from "../../contract/mod.ts";
import { DatabaseUnavailable } from "../../store/database.ts";
import { systemClock } from "../../support/clock.ts";
import type { Channel } from "../../store/subscriptions/channel.ts";
import type { Hub, Subscription } from "../../store/subscriptions/hub.ts";

/** The next thing to send: bytes, "idle" if there is nothing until the channel changes, or null to end. */
export type Feed = () => Promise<Uint8Array | "idle" | null>;
export type OpenFeed = (channel: Channel) => Promise<Feed> | Feed;

const encoder = new TextEncoder();
/** Sent first, so that proxies and clients see the stream open at once, and last, so that clients reconnect. */
const RETRY = encoder.encode("retry: 1000\n\n");
const HEARTBEAT = encoder.encode(": keep-alive\n\n");
const HEARTBEAT_MS = LIMITS.heartbeatSeconds * 1000;

/** `no-transform` and `X-Accel-Buffering` ask proxies not to hold events back. */
const HEADERS = {
  "Content-Type": "text/event-stream; charset=utf-8",
  "Cache-Control": "no-cache, no-transform",
  "X-Accel-Buffering": "no",
};

/** A stream that ends at once and asks the client to reconnect. Any status but 200 stops an EventSource for good. */
function retryLater(reason: string): Response {
  return new Response(`: ${reason}\nretry: 2000\n\n`, { headers: HEADERS });
}

interface OpenStream {
  /** When the chunk that the client has yet to read was sent; null while the client is waiting for one. */
  unreadSince: number | null;
  disconnect(): void;
}

/** The open event streams. Each is pulled by its reader, so a slow one holds one chunk and delays nobody. */
export class Streams {
  readonly #open = new Set<OpenStream>();
  #sweeper: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly hub: Hub) {}

  get count(): number {
    return this.#open.size;
  }

  /** Takes ownership of `subscription`. `isAuthorized` is called at each heartbeat, so that a revoked token stops reading. */
  async respond(
    method: string,
    subscription: Subscription,
    openFeed: OpenFeed,
    isAuthorized: () => Promise<boolean>,
  ): Promise<Response> {
    let streaming = false;
    try {
      const feed = await openFeed(subscription.channel);
      if (this.hub.closing) return retryLater("the server is shutting down");
      if (this.count >= LIMITS.openStreams) {
        return retryLater(`the limit of ${LIMITS.openStreams} open streams is reached`);
      }
      if (method !== "GET") return new Response(null, { headers: HEADERS });
      streaming = true;
      return new Response(this.#stream(subscription, feed, isAuthorized), { headers: HEADERS });
    } catch (error) {
      if (error instanceof DatabaseUnavailable) return retryLater("the database is unavailable");
      throw error;
    } finally {
      if (!streaming) subscription[Symbol.dispose]();
    }
  }

  close(): void {
    clearInterval(this.#sweeper);
  }

  #stream(subscription: Subscription, feed: Feed, isAuthorized: () => Promise<boolean>): ReadableStream<Uint8Array> {
    const { hub } = this;
    const { bell } = subscription.channel;
    const open: OpenStream = { unreadSince: Date.now(), disconnect() {} };
    const release = (): void => {
      if (!this.#open.delete(open)) return;
      if (this.#open.size === 0) clearInterval(this.#sweeper);
      subscription[Symbol.dispose]();
      bell.dismiss(open);
    };
    let heartbeatAt = Date.now() + HEARTBEAT_MS;
    const nextChunk = async (): Promise<Uint8Array | null> => {
      while (this.#open.has(open) && !hub.closing) {
        if (Date.now() >= heartbeatAt) {
          heartbeatAt = Date.now() + HEARTBEAT_MS;
          return await isAuthorized() ? HEARTBEAT : null;
        }
        const seen = bell.rings;
        const chunk = await feed();
        if (chunk !== "idle") return chunk;
        if (this.#open.has(open)) await bell.wait(seen, heartbeatAt - Date.now(), systemClock, open);
      }
      return null;
    };
    this.#open.add(open);
    if (this.#open.size === 1) this.#sweeper = setInterval(() => this.#sweep(), HEARTBEAT_MS / 2);

    return new ReadableStream<Uint8Array>({
      start(controller) {
        controller.enqueue(RETRY);
        open.disconnect = () => {
          release();
          controller.error(new Error("The reader stopped reading."));
        };
      },
      pull: async (controller) => {
        open.unreadSince = null;
        // If the database is down the stream ends, and the client resumes from its cursor.
        const chunk = await nextChunk().catch(() => null);
        if (!this.#open.has(open)) return;
        open.unreadSince = Date.now();
        if (chunk) {
          controller.enqueue(chunk);
        } else {
          controller.enqueue(RETRY);
          release();
          controller.close();
        }
      },
      cancel: release,
    }, { highWaterMark: 0 });
  }

  /** Frees cached batches, and disconnects clients that have stopped reading. */
  #sweep(): void {
    this.hub.forget();
    const cutoff = Date.now() - LIMITS.streamStallSeconds * 1000;
    for (const open of this.#open) {
      if (open.unreadSince !== null && open.unreadSince < cutoff) open.disconnect();
    }
  }
}
