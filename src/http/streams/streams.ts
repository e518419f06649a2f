import { LIMITS } from "../../contract/mod.ts";
import { DatabaseUnavailable } from "../../store/database.ts";
import { systemClock } from "../../support/clock.ts";
import type { Channel } from "../../store/subscriptions/channel.ts";
import type { Hub, Subscription } from "../../store/subscriptions/hub.ts";

/** The next thing to send: bytes, "idle" if there is nothing until the channel rings, or null to end. */
export type Feed = () => Promise<Uint8Array | "idle" | null>;
export type OpenFeed = (channel: Channel) => Promise<Feed> | Feed;

const encoder = new TextEncoder();
/** Sent first, so that proxies and clients see the stream open at once; and last, so that clients come back. */
const RETRY = encoder.encode("retry: 1000\n\n");
const HEARTBEAT = encoder.encode(": keep-alive\n\n");
const HEARTBEAT_MS = LIMITS.heartbeatSeconds * 1000;

/** `no-transform` and `X-Accel-Buffering` ask proxies not to hold events back. */
const HEADERS = {
  "Content-Type": "text/event-stream; charset=utf-8",
  "Cache-Control": "no-cache, no-transform",
  "X-Accel-Buffering": "no",
};

/** Any status but 200 would stop an EventSource for good. */
function comeBackLater(why: string | null): Response {
  return new Response(why && `: ${why}\nretry: 2000\n\n`, { headers: HEADERS });
}

interface Open {
  /** Since when the reader has left a chunk untaken. */
  unreadSince: number | null;
  drop(): void;
}

/** The open event streams. Each is pulled by its reader, so a slow one holds one chunk and delays nobody. */
export class Streams {
  readonly #open = new Set<Open>();
  #sweeper: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly hub: Hub) {}

  get count(): number {
    return this.#open.size;
  }

  /** Takes over `subscription`. `allowed` is asked at each heartbeat, so that a revoked token stops reading. */
  async respond(
    method: string,
    subscription: Subscription,
    openFeed: OpenFeed,
    allowed: () => Promise<boolean>,
  ): Promise<Response> {
    let refusal: string | null = null;
    try {
      const feed = await openFeed(subscription.channel);
      if (this.hub.closing) refusal = "the server is shutting down";
      else if (this.count >= LIMITS.openStreams) refusal = `the limit of ${LIMITS.openStreams} open streams is reached`;
      else if (method === "GET") return new Response(this.#stream(subscription, feed, allowed), { headers: HEADERS });
    } catch (error) {
      if (error instanceof DatabaseUnavailable) refusal = "the database is unavailable";
      else {
        subscription[Symbol.dispose]();
        throw error;
      }
    }
    subscription[Symbol.dispose]();
    return comeBackLater(refusal);
  }

  close(): void {
    clearInterval(this.#sweeper);
  }

  #stream(subscription: Subscription, feed: Feed, allowed: () => Promise<boolean>): ReadableStream<Uint8Array> {
    const { hub } = this;
    const { bell } = subscription.channel;
    const open: Open = { unreadSince: Date.now(), drop() {} };
    const leave = (): void => {
      if (!this.#open.delete(open)) return;
      if (this.#open.size === 0) clearInterval(this.#sweeper);
      subscription[Symbol.dispose]();
      bell.dismiss(open);
    };
    let beatAt = Date.now() + HEARTBEAT_MS;
    const next = async (): Promise<Uint8Array | null> => {
      while (this.#open.has(open) && !hub.closing) {
        if (Date.now() >= beatAt) {
          beatAt = Date.now() + HEARTBEAT_MS;
          return await allowed() ? HEARTBEAT : null;
        }
        const seen = bell.rings;
        const chunk = await feed();
        if (chunk !== "idle") return chunk;
        if (this.#open.has(open)) await bell.wait(seen, beatAt - Date.now(), systemClock, open);
      }
      return null;
    };
    if (this.#open.add(open).size === 1) this.#sweeper = setInterval(() => this.#sweep(), HEARTBEAT_MS / 2);

    return new ReadableStream<Uint8Array>({
      start(controller) {
        controller.enqueue(RETRY);
        open.drop = () => {
          leave();
          controller.error(new Error("The reader stopped reading."));
        };
      },
      pull: async (controller) => {
        open.unreadSince = null;
        // If the database is away the stream ends, and the client resumes by its cursor.
        const chunk = await next().catch(() => null);
        if (!this.#open.has(open)) return;
        open.unreadSince = Date.now();
        controller.enqueue(chunk ?? RETRY);
        if (chunk) return;
        leave();
        controller.close();
      },
      cancel: leave,
    }, { highWaterMark: 0 });
  }

  #sweep(): void {
    this.hub.forget();
    const stalled = Date.now() - LIMITS.streamStallSeconds * 1000;
    for (const open of this.#open) if (open.unreadSince !== null && open.unreadSince < stalled) open.drop();
  }
}
