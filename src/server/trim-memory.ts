/**
 * Gives back the memory that loading the code left behind, about a tenth of an idle server's. V8 collects only when a
 * program allocates, which an idle one does not, and the inspector is the one way to ask that needs no flag.
 */
export async function trimMemory(): Promise<void> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage").finally(() => session.disconnect());
}
