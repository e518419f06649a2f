/**
 * Claude Code shows its own dialog while the hook waits, and does not tell the hook when that is answered. So a waiting
 * hook leaves a note in the state folder, from which a later hook of the session knows what to withdraw.
 */
import { join } from "node:path";
import { unlessMissing } from "../../support/files.ts";
import { sha256 } from "../../support/ids.ts";
import type { HookInput } from "./input.ts";

export interface Note extends Disposable {
  requestId: string;
}

function notesFolder(home: string): string {
  return join(home, "hooks", "waiting");
}

/** A note is an empty file, named by these three and its request's id. */
function namesOf({ session, subagent, call }: HookInput): string[] {
  return [session, subagent ?? "", JSON.stringify(call ?? null)].map((text) => sha256(text).slice(0, 16));
}

function noteAt(path: string, requestId: string): Note {
  return { requestId, [Symbol.dispose]: () => void unlessMissing(() => Deno.removeSync(path)) };
}

/** Null where the state folder cannot be written. The request then stays until it is answered or expires. */
export function leaveNote(home: string, input: HookInput, requestId: string): Note | null {
  const path = join(notesFolder(home), [...namesOf(input), encodeURIComponent(requestId)].join("."));
  try {
    Deno.mkdirSync(notesFolder(home), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(path, "");
    return noteAt(path, requestId);
  } catch {
    return null;
  }
}

/**
 * The notes of the calls that `later` shows to be over: the one call that has run, those of an agent or subagent whose
 * turn has ended, or all of a session that has.
 */
export function settledNotes(home: string, later: HookInput): Note[] {
  const matchedNames = later.event === "SessionEnd" ? 1 : later.call ? 3 : 2;
  const prefix = `${namesOf(later).slice(0, matchedNames).join(".")}.`;
  const entries = unlessMissing(() => [...Deno.readDirSync(notesFolder(home))]) ?? [];
  return entries.filter(({ name }) => name.startsWith(prefix))
    .map(({ name }) => noteAt(join(notesFolder(home), name), name.split(".").at(-1)!));
}
