import { basename, dirname, join } from "node:path";
import { LIMITS } from "../../contract/mod.ts";
import { ifThere } from "../../support/files.ts";
import { sha256 } from "../../support/ids.ts";

/** The bytes of a regular file, or null if there is nothing at `path`. */
export async function readBytes(path: string): Promise<Uint8Array | null> {
  const info = ifThere(() => Deno.statSync(path));
  if (info === null) return null;
  if (info.isDirectory) throw new Error(`${path} is a folder. Use list_files.`);
  if (!info.isFile) throw new Error(`${path} is not a regular file.`);
  if (info.size > LIMITS.fileBytes) {
    throw new Error(`${path} is ${info.size} bytes, over the limit of ${LIMITS.fileBytes}. Use run_shell.`);
  }
  return await Deno.readFile(path);
}

export function hashOf(bytes: Uint8Array | null): string | null {
  return bytes && sha256(bytes);
}

export function looksBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 8192).includes(0);
}

/** Where the run `runId` keeps new content until it is whole. */
export function draftOf(path: string, runId: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 40)}.${runId}.tmp`);
}

/**
 * Replaces the file in one step, keeping its mode and owner, once the new content is on disk. `stillWanted` has the
 * last word just before.
 */
export async function writeAtomically(
  path: string,
  bytes: Uint8Array,
  runId: string,
  stillWanted: () => void,
): Promise<void> {
  const old = ifThere(() => Deno.statSync(path));
  await Deno.mkdir(dirname(path), { recursive: true });
  const draft = draftOf(path, runId);
  try {
    {
      using file = await Deno.open(draft, { createNew: true, write: true, mode: old ? 0o600 : 0o666 });
      for (let written = 0; written < bytes.length;) written += await file.write(bytes.subarray(written));
      await file.sync();
    }
    if (old && Deno.build.os !== "windows") {
      await Deno.chown(draft, old.uid, old.gid).catch(() => {}); // Only root may give a file away.
      await Deno.chmod(draft, old.mode! & 0o7777);
    }
    stillWanted();
    Deno.renameSync(draft, path);
  } catch (error) {
    await Deno.remove(draft).catch(() => {});
    throw error;
  }
}
