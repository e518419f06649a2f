import { messageOf } from "../log.ts";

/** The message at the bottom of an error's causes, where `fetch` keeps what really went wrong. */
export function rootMessage(error: unknown): string {
  let root = error;
  for (let depth = 0; depth < 10 && root instanceof Error && root.cause; depth++) root = root.cause;
  const requestPrefix = /^error sending request (from \S+ )?for (url )?\S+( \(\S+\))?: /;
  return messageOf(root).replace(requestPrefix, "").replace(/\.$/, "");
}

/** Whether `fetch` failed before it had a connection, so that the other side cannot have seen the request. */
export function neverSent(error: unknown): boolean {
  return /client error \(Connect\)/.test(rootMessage(error));
}
