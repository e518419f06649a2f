/**
 * `fetch`, with a signal that stops the body too. Deno's own holds the link from signal to body weakly, so after a
 * garbage collection an abort is lost, and whoever reads a stalled body waits for ever.
 */
export async function abortableFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init);
  const signal = init?.signal;
  if (!signal || !response.body) return response;
  const reader = response.body.getReader();
  const hangUp = (): void => void reader.cancel().catch(() => {});
  const finish = (): void => signal.removeEventListener("abort", hangUp);
  if (signal.aborted) hangUp();
  else signal.addEventListener("abort", hangUp);

  const body = new ReadableStream<Uint8Array>({
    async pull(stream) {
      const { value } = await reader.read().catch((error) => {
        finish();
        throw error;
      });
      signal.throwIfAborted();
      if (value) return stream.enqueue(value);
      finish();
      stream.close();
    },
    cancel() {
      finish();
      hangUp();
    },
  }, { highWaterMark: 0 });
  return new Response(body, response);
}
