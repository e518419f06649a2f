/**
 * Claude Code shows its own dialog while the hook waits, and does not tell the hook when that is answered. So a waiting
 * hook leaves a note in the state folder, from which a later hook of the session knows what to withdraw.
 */
import type { HookInput } from "./input.ts";
import { type Note, notesNamed, writeNote } from "./notes.ts";

function keysOf({ session, subagent, call }: HookInput): unknown[] {
  return [session, subagent ?? "", call ?? null];
}

/** Null where the state folder cannot be written. The request then stays until it is answered or expires. */
export function leaveNote(home: string, input: HookInput, requestId: string): Note | null {
  return writeNote(home, "waiting", keysOf(input), requestId);
}

/**
 * The notes of the calls that `later` shows to be over: the one call that has run, those of an agent or subagent whose
 * turn has ended, or all of a session that has.
 */
export function settledNotes(home: string, later: HookInput): Note[] {
  const matchedKeys = later.event === "SessionEnd" ? 1 : later.call ? 3 : 2;
  return notesNamed(home, "waiting", keysOf(later).slice(0, matchedKeys));
}
