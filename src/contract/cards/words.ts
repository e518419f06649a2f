export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** As in "ana, ben or cy". */
export function listed(names: string[], last: "and" | "or"): string {
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} ${last} ${names.at(-1)}` : names.join("");
}

/** Rounded down to the largest unit that fits. */
export function duration(seconds: number): string {
  if (seconds < 60) return plural(Math.max(0, Math.floor(seconds)), "second");
  if (seconds < 3600) return plural(Math.floor(seconds / 60), "minute");
  if (seconds < 2 * 86_400) return plural(Math.floor(seconds / 3600), "hour");
  return plural(Math.floor(seconds / 86_400), "day");
}

export function secondsSince(time: string, now: number): number {
  return (now - Date.parse(time)) / 1000;
}

/** In the largest unit that divides it, so that nothing is rounded away. */
export function exactDuration(seconds: number): string {
  if (seconds % 86_400 === 0) return plural(seconds / 86_400, "day");
  if (seconds % 3600 === 0) return plural(seconds / 3600, "hour");
  return seconds % 60 === 0 ? plural(seconds / 60, "minute") : plural(seconds, "second");
}

/** A card is also drawn where its reader's time zone is not known. */
export function utcTime(time: string): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}
