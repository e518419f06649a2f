/**
 * On the 2025 revisions a client whose stream is cut asks for the rest of it, by the id of its last event. That id says
 * all that is needed, so any server can go on.
 */
import { Buffer } from "node:buffer";
import { z } from "zod";

const Resumption = z.tuple([z.string(), z.union([z.string(), z.number()]), z.number()]);

/** The call, the JSON-RPC id that its result is owed to, and by when. */
export type Resumption = z.infer<typeof Resumption>;

const RETRY_MS = 2000;

export function readEventId(id: string): Resumption | undefined {
  try {
    return Resumption.parse(JSON.parse(Buffer.from(id, "base64url").toString()));
  } catch {
    return undefined;
  }
}

/** `stream` with a first event that has an id, as soon as `resumption` is known. Without one, it is as it was. */
export function primed(
  stream: ReadableStream<Uint8Array>,
  resumption: Promise<Resumption>,
): ReadableStream<Uint8Array> {
  const reader = stream.getReader();
  let next = reader.read();
  let pending: Promise<Resumption> | undefined = resumption;
  return new ReadableStream({
    async pull(controller) {
      const first = await (pending ? Promise.race([pending, next]) : next);
      if (Array.isArray(first)) {
        pending = undefined;
        const id = Buffer.from(JSON.stringify(first)).toString("base64url");
        return controller.enqueue(Buffer.from(`id: ${id}\nretry: ${RETRY_MS}\ndata: \n\n`));
      }
      if (first.done) return controller.close();
      next = reader.read();
      controller.enqueue(first.value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
