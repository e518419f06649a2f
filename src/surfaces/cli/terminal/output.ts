import { fstatSync } from "node:fs";

interface Writer {
  writeSync(bytes: Uint8Array): number;
}

const encoder = new TextEncoder();

export function writeAll(to: Writer, text: string): void {
  for (let bytes = encoder.encode(text); bytes.length > 0;) bytes = bytes.subarray(to.writeSync(bytes));
}

/** A reader that has gone (`| head`, a closed terminal) must not keep a run from ending properly. False if it has. */
export function tryWrite(to: Writer, text: string): boolean {
  for (let bytes = encoder.encode(text); bytes.length > 0;) {
    try {
      bytes = bytes.subarray(to.writeSync(bytes));
    } catch (error) {
      if (!(error instanceof Deno.errors.WouldBlock)) return false;
    }
  }
  return true;
}

/** A line on stdout. */
export function print(line: string): boolean {
  return tryWrite(Deno.stdout, `${line}\n`);
}

/** A line on stderr. */
export function tell(line: string): void {
  tryWrite(Deno.stderr, `${line}\n`);
}

export function personIsThere(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Whether stdout and stderr appear in the same window. */
export function oneTerminal(): boolean {
  return Deno.stdout.isTerminal() && Deno.stderr.isTerminal() && fstatSync(1).rdev === fstatSync(2).rdev;
}

export function terminalSize(): { columns: number; rows: number } {
  try {
    const { columns, rows } = Deno.consoleSize();
    return { columns: columns || 80, rows: rows || 24 };
  } catch {
    return { columns: 80, rows: 24 };
  }
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Palette = Record<keyof typeof CODES, (text: string) => string>;

export function paletteFor(stream: { isTerminal(): boolean }): Palette {
  const coloured = stream.isTerminal() && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb";
  const painter = (code: number) => (text: string): string => coloured ? `\x1b[${code}m${text}\x1b[0m` : text;
  return Object.fromEntries(Object.entries(CODES).map(([name, code]) => [name, painter(code)])) as Palette;
}

/** Colours for stderr. */
export const paint: Palette = paletteFor(Deno.stderr);
