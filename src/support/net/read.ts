/** Reads no further than `max` bytes. `cut` says whether there was more. */
export async function readAtMost(
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  max: number,
): Promise<{ bytes: Uint8Array; cut: boolean }> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(new Uint8Array(chunk.subarray(0, max - size)));
    size += chunk.length;
    if (size > max) break;
  }
  return { bytes: await new Blob(chunks).bytes(), cut: size > max };
}
