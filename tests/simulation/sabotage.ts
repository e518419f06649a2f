import assert from "node:assert/strict";

export function replacing(target, name, replace) {
  const original = target[name];
  target[name] = replace(original);
  return { [Symbol.dispose]: () => target[name] = original };
}

/** `firstSeed` only saves time: it is one that has shown the fault. */
export function assertCaught(run: (seed: number) => Promise<unknown>, caught: RegExp, firstSeed = 1) {
  return assert.rejects(async () => {
    for (let seed = firstSeed; seed <= 200; seed++) {
      // A sabotaged engine may trip over itself before a checker has anything to see, which proves nothing.
      await run(seed).catch((error) => error.message.startsWith("Broken") && Promise.reject(error));
    }
  }, caught);
}
