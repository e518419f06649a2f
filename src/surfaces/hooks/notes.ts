/** What one run of the hook leaves for a later one: an empty file, named by hashes of its keys and by a request's id. */
import { join } from "node:path";
import { namesIn, unlessMissing } from "../../support/files.ts";
import { jsonHash } from "../../support/ids.ts";

type Kind = "waiting" | "allowed" | "taken";

export interface Note extends Disposable {
  requestId: string;
  path: string;
}

export function notesFolder(home: string, kind: Kind): string {
  return join(home, "hooks", kind);
}

function prefixOf(keys: unknown[]): string {
  return keys.map((key) => `${jsonHash(key).slice(0, 32)}.`).join("");
}

function noteAt(path: string): Note {
  const requestId = decodeURIComponent(path.split(".").at(-1)!);
  return { requestId, path, [Symbol.dispose]: () => void unlessMissing(() => Deno.removeSync(path)) };
}

/** Null where the state folder cannot be written. */
export function writeNote(home: string, kind: Kind, keys: unknown[], requestId: string): Note | null {
  const path = join(notesFolder(home, kind), prefixOf(keys) + encodeURIComponent(requestId));
  try {
    Deno.mkdirSync(notesFolder(home, kind), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(path, "");
    return noteAt(path);
  } catch {
    return null;
  }
}

/** The notes whose keys begin with `keys`. */
export function notesNamed(home: string, kind: Kind, keys: unknown[]): Note[] {
  const folder = notesFolder(home, kind);
  const names = namesIn(folder);
  const prefix = names.length > 0 ? prefixOf(keys) : "";
  return names.filter((name) => name.startsWith(prefix)).map((name) => noteAt(join(folder, name)));
}
