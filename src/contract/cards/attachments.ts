import type { Attachment } from "../attachment.ts";
import type { InboxRequest } from "../request.ts";
import type { AttachmentsBlock, Block } from "./card.ts";
import { plural } from "./words.ts";

/** Every browser draws these, and none of them can hold a script. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** How a file can be shown. Null if it can only be downloaded. */
export function shownAs({ media_type }: Attachment): "text" | "image" | null {
  if (media_type === "text/plain") return "text";
  return IMAGE_TYPES.includes(media_type) ? "image" : null;
}

function sizeOf(bytes: number): string {
  if (bytes < 1024) return plural(bytes, "byte");
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

export function attachmentBlocks({ id, attachments }: InboxRequest): Block[] {
  if (!attachments?.length) return [];
  const files = attachments.map((file) => ({
    id: file.id,
    name: file.name,
    bytes: file.bytes,
    note: `${file.media_type}, ${sizeOf(file.bytes)}`,
    shownAs: shownAs(file),
    path: `/v1/inbox/${id}/attachments/${file.id}`,
  }));
  return [{ type: "attachments", files }];
}

/** For a surface that cannot show the files: what they are, and where to read them. */
export function attachmentLines({ files }: AttachmentsBlock): string[] {
  return [
    `${plural(files.length, "attachment")}, not shown here. Read on the web page, or download with your token:`,
    ...files.flatMap(({ name, note, path }) => [`${JSON.stringify(name)} (${note})`, `  GET ${path}`]),
  ];
}
