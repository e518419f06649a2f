import type { Bell } from "../../support/bell.ts";
import type { Hub } from "./hub.ts";

/** Calls `read` at once and after each notification, until its result `isReady` or `seconds` have passed. */
export async function longPoll<T>(
  hub: Hub,
  bell: Bell,
  seconds: number,
  read: () => Promise<T>,
  isReady: (result: T) => boolean,
): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  while (true) {
    const rings = bell.rings;
    const result = await read();
    if (isReady(result) || hub.closing || Date.now() >= deadline) return result;
    await bell.wait(rings, deadline - Date.now());
  }
}
