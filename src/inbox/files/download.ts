/** Sends an attachment so that a browser can save it or draw it as an image, and never open it as a page of ours. */
import { shownAs } from "../../contract/cards/attachments.ts";
import { type Attachment, notFound } from "../../contract/mod.ts";
import { PART_BYTES, readPart } from "../../store/blob-bytes.ts";
import { getStoredRequest } from "../../store/requests.ts";
import type { Store } from "../../store/store.ts";
import { ReadPace } from "../../support/pace.ts";

function contentType(file: Attachment): string {
  const shown = shownAs(file);
  if (shown === "text") return "text/plain; charset=utf-8";
  return shown === "image" ? file.media_type : "application/octet-stream";
}

/** The saved name leads to no other folder, is not a hidden file's, and has nothing that could disguise its ending. */
function disposition(name: string): string {
  const safe = name.replace(/[\p{C}\p{Zl}\p{Zp}/\\]|^\./gu, "_");
  const encoded = encodeURIComponent(safe).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${safe.replace(/[^\w .-]/g, "_")}"; filename*=UTF-8''${encoded}`;
}

function contentOf(store: Store, { id, bytes }: Attachment): ReadableStream<Uint8Array> {
  const pace = new ReadPace(PART_BYTES);
  let offset = 0;
  return new ReadableStream({
    async pull(controller) {
      if (offset >= bytes) return controller.close();
      controller.enqueue(await store.peek((db) => readPart(db, id, offset, bytes)));
      offset += PART_BYTES;
      if (offset < bytes) await pace.restAfter(PART_BYTES);
    },
  }, { highWaterMark: 0 });
}

/** For a caller who can see the request. */
export async function downloadAttachment(store: Store, requestId: string, fileId: string): Promise<Response> {
  const { attachments } = await store.read((db) => getStoredRequest(db, requestId));
  const file = attachments?.find(({ id }) => id === fileId);
  if (!file) throw notFound("attachment", fileId);
  return new Response(contentOf(store, file), {
    headers: {
      "Content-Type": contentType(file),
      "Content-Length": String(file.bytes),
      "Content-Disposition": disposition(file.name),
      "Content-Security-Policy": "default-src 'none'; sandbox",
      "Cross-Origin-Resource-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    },
  });
}
