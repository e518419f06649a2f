import { type Attachment, invalid, LIMITS } from "../../contract/mod.ts";
import { findFiles } from "../../store/files.ts";
import type { Db } from "../../store/schema.ts";

/** The files that a new request names, in its order. Another token's file reads like one that does not exist. */
export async function filesNamed(db: Db, tokenId: string, ids: string[]): Promise<Attachment[]> {
  const found = await findFiles(db, tokenId, ids);
  return ids.map((id, at) => {
    const file = found.find((it) => it.id === id);
    if (file) return file;
    const why = `One that no request names is removed after ${LIMITS.unnamedFileHours} hours`;
    throw invalid(`attachments[${at}]`, `is not a file that this token has uploaded. ${why}. Upload it again`);
  });
}
