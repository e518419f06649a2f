import { clientFor } from "./proxy.ts";

/** `fetch`, except that a request to loopback never goes to a proxy. Its signal may fail to stop the body. */
export function fetchHead(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const client = clientFor(input instanceof Request ? input.url : input);
  return fetch(input, client ? { ...init, client } : init);
}

/**
 * `fetchHead`, with a signal that stops the body too. Deno's own holds the link from signal to body weakly, so after a
 * garbage collection an abort is lost, and whoever reads a stalled body waits for ever.
 */
export async function abortableFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  return withAbortableBody(await fetchHead(input, init), init?.signal);
}

export function withAbortableBody(response: Response, signal: AbortSignal | null | undefined): Response {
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
      if (value) return stream.enqueue(value);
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
