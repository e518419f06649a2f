/**
 * Wraps `work` so that its runs never overlap. Calls that come during a run are served by one more run after it. The
 * promise resolves once no run is left. `work` must not throw.
 */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | null = null;
  let requested = false;
  const loop = async (): Promise<void> => {
    while (requested) {
      requested = false;
      await work();
    }
    running = null;
  };
  return () => {
    requested = true;
    running ??= Promise.resolve().then(loop);
    return running;
  };
}
