import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../state/api.js";
import { tabEvents } from "../state/tabs.js";

const RETRY_MS = 3000;

/**
 * What `load` gives, or null until it has. It is loaded again when one of `inputs` changes, on `reload`, and after a
 * failure. What was loaded before stays meanwhile.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {unknown[]} inputs
 * @param {(value: T) => number} [staleAfterMs] When to load it again unasked; 0 is never.
 */
export function useLoaded(load, inputs, staleAfterMs = () => 0) {
  const [value, setValue] = useState(/** @type {T | null} */ (null));
  const [error, setError] = useState("");
  const [round, setRound] = useState(0);
  const reload = () => setRound((count) => count + 1);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const reloadAfter = (/** @type {number} */ ms) => ms && setTimeout(() => signal.aborted || reload(), ms);
    load(signal).then((loaded) => {
      if (signal.aborted) return;
      setValue(loaded);
      setError("");
      reloadAfter(staleAfterMs(loaded));
    }, (failure) => {
      if (signal.aborted) return;
      setError(messageOf(failure));
      reloadAfter(RETRY_MS);
    });
    return () => controller.abort();
  }, [round, ...inputs]);

  // A tab that was hidden has loaded it seldom.
  useEffect(() => {
    if (value === null || !staleAfterMs(value)) return;
    tabEvents.addEventListener("change", reload);
    return () => tabEvents.removeEventListener("change", reload);
  }, [value]);
  return { value, error, reload };
}
