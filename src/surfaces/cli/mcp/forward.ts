/** Passes a client's tool calls on. None is ever sent twice. */
import { type Fields, type Link, Refused, type Reply, retried, Unanswered } from "./link.ts";

export interface Patience {
  /** How long a call waits for a server that is down, before it is sent. */
  sendMs: number;
  /** Until when, counted from its start, a call whose reply was cut waits for the server to come back. */
  resumeMs: number;
}

/** With the usual hold, the model is told something before its client gives up, which most do after a minute. */
const PATIENCE: Patience = { sendMs: 10_000, resumeMs: 50_000 };

function errorText(text: string): Reply {
  return { result: { content: [{ type: "text", text }], isError: true } };
}

export class CallForwarder {
  /** The last event of each call that Holdpoint has and whose reply never came, by its tool and arguments. */
  readonly #cut = new Map<string, string>();

  constructor(private readonly link: Link, private readonly patience: Patience = PATIENCE) {}

  async call(params: Fields, signal: AbortSignal, onProgress: (report: Fields) => void): Promise<Reply> {
    const { link, patience: { sendMs, resumeMs } } = this;
    const started = Date.now();
    const id = crypto.randomUUID();
    const key = JSON.stringify([params.name, params.arguments]);
    let eventId = this.#cut.get(key);
    this.#cut.delete(key);
    let isSent = false;
    const listener = { onProgress, onEventId: (id: string) => eventId = id };
    try {
      if (!eventId) {
        // A call that fails cannot say whether it arrived, so it is a ping that waits for the server.
        const inTime = AbortSignal.any([signal, AbortSignal.timeout(sendMs)]);
        await retried(started + sendMs, inTime, () => link.request({ method: "ping" }, inTime));
        isSent = true;
        const reply = await link.request({ id, method: "tools/call", params }, signal, listener).catch((error) => {
          if (!eventId) throw error;
        });
        if (reply) return reply;
      }
      const deadline = Math.max(started + resumeMs, Date.now() + sendMs);
      return await retried(deadline, signal, () => link.resume(eventId!, signal, listener));
    } catch (error) {
      if (signal.aborted && isSent) await link.cancel(id);
      if (signal.aborted || !(error instanceof Refused || error instanceof Unanswered)) throw error;
      if (eventId) this.#cut.set(key, eventId);
      return errorText(whatIsKnown(error, isSent, Boolean(eventId)));
    }
  }
}

function whatIsKnown(error: Refused | Unanswered, isSent: boolean, hasArrived: boolean): string {
  const { message } = error;
  if (hasArrived) {
    return `Holdpoint has this call, but its reply was lost (${message}). It may have run, or may yet. Make the very ` +
      "same call again to get its result: that joins this call, and does not run it twice.";
  }
  if (error instanceof Refused) return `Not run. ${message}`;
  if (!isSent) return `Not run: Holdpoint cannot be reached (${message}). Try again later.`;
  return `The connection to Holdpoint was lost (${message}), and it is not known whether the call arrived. If it waits ` +
    "for a person or was cut off as it ran, making the very same call again joins it. A call that needs no approval " +
    "may have finished, so look for its effect first.";
}
