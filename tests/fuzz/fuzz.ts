import * as fc from "fast-check";

/**
 * The suite makes a short run from a fixed seed. `deno task fuzz` makes a long one, and takes the seed from FUZZ_SEED.
 * A failure prints its seed and the smallest input found.
 */
const SCALE = Number(Deno.env.get("FUZZ_SCALE") ?? 1);
const SEED = Number(Deno.env.get("FUZZ_SEED") ?? 1);

export function fuzz(property, runs = 300) {
  return fc.assert(property, { seed: SEED, numRuns: runs * SCALE });
}

/** Text made of `pieces`. A small alphabet reaches the corners of a parser far sooner than random characters do. */
export function textFrom(pieces: Iterable<string>, maxLength = 12, minLength = 0) {
  return fc.array(fc.constantFrom(...pieces), { minLength, maxLength, size: "max" }).map((it) => it.join(""));
}
