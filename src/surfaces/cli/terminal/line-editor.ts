/** What arrow keys, function keys and Alt send. */
// deno-lint-ignore no-control-regex
const ESCAPE_SEQUENCE = /\x1b(\[[0-?]*[ -/]*[@-~]|O.|.)?/g;
const BACKSPACES = ["\x7f", "\b"];
const [CTRL_D, CTRL_U, CTRL_W] = ["\x04", "\x15", "\x17"];

export interface Edited {
  /** The line that is still being typed. */
  draft: string;
  /** The lines that Enter has ended, without empty ones at either end. Lines that are pasted stay together. */
  entered: string;
  /** Whether Ctrl-D was pressed on an empty line. */
  closed: boolean;
}

/** Applies `keys` to `draft`, with the editing keys of a terminal's own line mode. */
export function editLine(draft: string, keys: string): Edited {
  let line = [...draft];
  const lines: string[] = [];
  let closed = false;
  for (const key of keys.replace(ESCAPE_SEQUENCE, "").replace(/\r\n?/g, "\n")) {
    if (key === "\n") lines.push(line.splice(0).join(""));
    else if (BACKSPACES.includes(key)) line.pop();
    else if (key === CTRL_U) line = [];
    else if (key === CTRL_W) line.length = line.join("").trim() ? wordStart(line) : 0;
    else if (key === CTRL_D) closed ||= line.length === 0;
    else if (key >= " " || key === "\t") line.push(key);
  }
  return { draft: line.join(""), entered: lines.join("\n").trim(), closed };
}

function wordStart(line: string[]): number {
  return line.lastIndexOf(" ", line.findLastIndex((key) => key !== " ")) + 1;
}
