import { clientFor } from "./proxy.ts";

/**
 * `fetch`, with a signal that stops the body too. Deno's own holds the link from signal to body weakly, so after a
 * garbage collection an abort is lost, and whoever reads a stalled body waits for ever. A request to loopback never
 * goes to a proxy. Where there is a signal, `onChunk` is shown each piece of the body as it is read.
 */
export async function abortableFetch(
  input: string | URL | Request,
  init?: RequestInit,
  onChunk?: (chunk: Uint8Array) => void,
): Promise<Response> {
  const client = clientFor(input instanceof Request ? input.url : input);
  const response = await fetch(input, client ? { ...init, client } : init);
  const signal = init?.signal;
  if (!signal || !response.body) return response;
  const reader = response.body.getReader();
  const cancelBody = (): void => void reader.cancel().catch(() => {});
  const stopListening = (): void => signal.removeEventListener("abort", cancelBody);
  if (signal.aborted) cancelBody();
  else signal.addEventListener("abort", cancelBody);

  const body = new ReadableStream<Uint8Array>({
    async pull(stream) {
      const { value } = await reader.read().catch((error) => {
        stopListening();
        throw error;
      });
      signal.throwIfAborted();
      if (value) {
        onChunk?.(value);
        return stream.enqueue(value);
      }
      stopListening();
      stream.close();
    },
    cancel() {
      stopListening();
      cancelBody();
    },
  }, { highWaterMark: 0 });
  return new Response(body, response);
}
