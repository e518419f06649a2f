import type { Answer } from "../../../contract/mod.ts";
import { visible } from "../../../support/visible.ts";
import { paint } from "../terminal/output.ts";

/** One exchange with the person. */
export interface Card<T = Answer> {
  title: string;
  /** Safe for a terminal. */
  lines: string[];
  /** Each key with what it does. */
  keys: [string, string][];
  /** What a typed line means. Anything but an answer asks again. */
  read(typed: string): Reading<T>;
}

export type Reading<T> = { answer: T } | { hint: string } | { show: string[] } | null;

/** Shows a card until it is answered. */
export type Show = <T>(card: Card<T>) => Promise<T>;

/** Outside text as lines of a card. Each has the card's margin before it, so none can pass for the card's own. */
export function block(text: string, indent = ""): string[] {
  return visible(text).split("\n").map((line) => indent + line);
}

export function field(name: string, text: string): string[] {
  const [first, ...rest] = block(text);
  return [`${paint.dim(`${name}:`)} ${first}`, ...rest.map((line) => `  ${line}`)];
}

export function reasonLines(name: string, reason: unknown): string[] {
  return typeof reason === "string" && reason.trim() ? field(name, reason.trim()) : [];
}

export function framed(lines: string[]): string {
  return lines.map((line) => `${paint.yellow("│")} ${line}\n`).join("");
}

export function drawn({ title, lines }: Card<unknown>): string {
  return `\n${paint.yellow("╭")} ${paint.bold(title)}\n${framed(lines)}`;
}

export function keysLine({ keys }: Card<unknown>): string {
  return `${paint.yellow("╰")} ${keys.map(([key, does]) => `${paint.bold(`[${key}]`)} ${does}`).join("  ")}\n`;
}

export const NO: [string, string] = ["n", "no (or n and a reason)"];

/** Reads one of `answers` by its key, in either case; or a no, which may have its reason after it. */
export function byKey(typed: string, answers: Record<string, Answer | false>): Reading<Answer> {
  const no = /^no?(?:[\s,:]+(.*))?$/is.exec(typed);
  if (no) return { answer: { decision: "deny", reason: no[1] || undefined } };
  const key = typed.toLowerCase().replace(/^yes$/, "y");
  const answer = Object.hasOwn(answers, key) && answers[key];
  return answer ? { answer } : null;
}
