/** The files of `--attach`. */
import { basename } from "node:path";
import { type AskOptions, type Client, isTransient } from "../../../client/mod.ts";
import { growingPause } from "../../../client/retry.ts";
import { LIMITS } from "../../../contract/limits.ts";
import type { Attachment } from "../../../contract/mod.ts";
import { Problem } from "../../../contract/problem-error.ts";
import { isMissing, unlessMissing } from "../../../support/files.ts";
import { sha256 } from "../../../support/ids.ts";
import { messageOf } from "../../../support/log.ts";
import { readAtMost } from "../../../support/net/read.ts";
import { Failure, usage } from "../failure.ts";

export interface Attached extends Attachment {
  path: string;
  /** What is no file, such as a pipe, cannot be read again, by us or by a command. */
  isFile: boolean;
}

function isFileAt(path: string): boolean {
  return unlessMissing(() => Deno.statSync(path))?.isFile ?? false;
}

async function readContent(path: string): Promise<Uint8Array> {
  const refuse = (fault: string): Error => usage(`--attach: ${path} ${fault}.`);
  const { bytes, cut } = await Deno.open(path).then((file) => readAtMost(file.readable, LIMITS.attachmentBytes))
    .catch((error) => {
      if (error instanceof Deno.errors.IsADirectory) throw refuse("is a folder. Attach its files, or an archive of it");
      throw refuse(isMissing(error) ? "does not exist" : `cannot be read: ${messageOf(error)}`);
    });
  if (cut) throw refuse(`is over the limit of ${LIMITS.attachmentBytes / 1024 ** 2} MB`);
  return bytes;
}

/** Like the wait, it rides out a restart of the server. */
async function upload(client: Client, path: string, { signal, onRetry }: AskOptions): Promise<Attachment> {
  const content = await readContent(path);
  const pause = growingPause();
  while (true) {
    try {
      return await client.upload(basename(path), content, { signal });
    } catch (error) {
      if (error instanceof Problem && !isTransient(error)) {
        const message = `--attach: ${path} was refused. ${error.message}`;
        throw [413, 422].includes(error.status) ? usage(message) : new Failure(message);
      }
      if (!isTransient(error)) throw error;
      onRetry?.(error);
      await pause(signal);
    }
  }
}

export async function attachFiles(client: Client, paths: string[], options: AskOptions): Promise<Attached[]> {
  const attached: Attached[] = [];
  for (const path of paths) attached.push({ ...await upload(client, path, options), path, isFile: isFileAt(path) });
  return attached;
}

/** The path of the first file that is no longer what was uploaded. */
export async function changedAttachment(attached: Attached[]): Promise<string | undefined> {
  for (const { path, sha256: shown } of attached.filter(({ isFile }) => isFile)) {
    if (!isFileAt(path) || await readContent(path).then(sha256, () => null) !== shown) return path;
  }
  return undefined;
}
