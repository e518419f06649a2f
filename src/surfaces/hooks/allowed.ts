/**
 * An agent may still ask for permission for a call that was allowed at PreToolUse: Codex does, and Claude Code under an
 * ask rule of its own. A note of the yes answers that, once, so that the same people are not asked twice.
 */
import { LIMITS } from "../../contract/limits.ts";
import { unlessMissing } from "../../support/files.ts";
import type { AskingInput } from "./input.ts";
import { type Note, notesNamed, writeNote } from "./notes.ts";

/** The agents give no id of the call at PermissionRequest. There Codex adds to a command why it needs permission. */
function keysOf({ session, subagent, cwd, call: { tool, input } }: AskingInput): unknown[] {
  return [[session, subagent, cwd, tool, tool === "Bash" ? { ...input, description: undefined } : input]];
}

function isFresh({ path }: Note): boolean {
  const age = Date.now() - Number(unlessMissing(() => Deno.statSync(path))?.mtime);
  return Math.abs(age) < LIMITS.hookAllowedSeconds * 1000;
}

/** False if another hook took it first. */
function take({ path }: Note): boolean {
  return unlessMissing(() => Deno.removeSync(path)) !== null;
}

export function noteAllowed(home: string, input: AskingInput, requestId: string): void {
  writeNote(home, "allowed", keysOf(input), requestId);
}

/** Whether the call has just been allowed. That uses the yes up. Most are never asked for, so old ones go here too. */
export function takeAllowed(home: string, input: AskingInput): boolean {
  notesNamed(home, "allowed", []).filter((note) => !isFresh(note)).forEach(take);
  return notesNamed(home, "allowed", keysOf(input)).some(take);
}
