import { LIMITS } from "../../../contract/limits.ts";
import { decodeStrictly, isMissing, unlessMissing } from "../../../support/files.ts";
import { messageOf } from "../../../support/log.ts";
import { readAtMost } from "../../../support/net/read.ts";
import { usage } from "../failure.ts";

/** No character takes more than this in UTF-8 or UTF-16. */
const CHAR_BYTES = 4;

/** The text of the file that `--diff` names, which may be a pipe. */
export async function readDiff(path: string): Promise<string> {
  const refuse = (fault: string): Error => usage(`--diff: ${path} ${fault}.`);
  const tooLong = refuse(`is over the limit of ${LIMITS.diffChars} characters`);
  const { bytes, cut } = await Deno.open(path)
    .then((file) => readAtMost(file.readable, LIMITS.diffChars * CHAR_BYTES))
    .catch((error) => {
      throw refuse(isMissing(error) ? "does not exist" : `cannot be read: ${messageOf(error)}`);
    });
  if (cut) throw tooLong;
  let text: string;
  try {
    text = decodeStrictly(bytes);
  } catch {
    throw refuse("is not UTF-8 text. Save it as UTF-8");
  }
  if (!text.trim()) throw refuse("is empty");
  if (text.length > LIMITS.diffChars) throw tooLong;
  // Where only some lines end in CRLF, those are the lines of a file that does, and part of the change.
  return /(?<!\r)\n/.test(text) ? text : text.replaceAll("\r\n", "\n");
}

/** What is no file, such as a pipe, cannot be read again, by us or by a command. */
export async function hasDiffChanged(path: string, shown: string): Promise<boolean> {
  if (unlessMissing(() => Deno.statSync(path))?.isFile === false) return false;
  return await readDiff(path).catch(() => null) !== shown;
}
