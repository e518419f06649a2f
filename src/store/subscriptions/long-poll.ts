import type { Bell } from "../../support/bell.ts";
import type { Hub } from "./hub.ts";

/** Looks, and again each time `bell` rings, until what it sees is `enough` or `seconds` have passed. */
export async function longPoll<T>(
  hub: Hub,
  bell: Bell,
  seconds: number,
  look: () => Promise<T>,
  enough: (seen: T) => boolean,
): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  while (true) {
    const rings = bell.rings;
    const seen = await look();
    if (enough(seen) || hub.closing || Date.now() >= deadline) return seen;
    await bell.wait(rings, deadline - Date.now());
  }
}
