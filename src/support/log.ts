import { timestamp } from "./clock.ts";

export type Level = "info" | "warn" | "error";
export type Fields = Record<string, string | number | boolean | null | undefined>;
export type Log = (level: Level, message: string, fields?: Fields) => void;

/** One JSON object a line, so text from outside can neither forge a line nor drive a terminal. */
export function logLine(level: Level, message: string, fields?: Fields): string {
  return JSON.stringify({ at: timestamp(Date.now()), level, message, ...fields });
}

export const stderrLog: Log = (level, message, fields) => console.error(logLine(level, message, fields));

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function stackOf(error: unknown): string {
  return (error instanceof Error && error.stack) || String(error);
}
