import { z } from "zod";
import { LIMITS } from "./limits.ts";

/** A file that was uploaded, as the upload's reply gives it and a request lists it. */
export const Attachment = z.object({
  id: z.string(),
  name: z.string(),
  media_type: z.string().describe("Found from its bytes. All text is text/plain, also HTML and SVG"),
  bytes: z.int(),
  sha256: z.string(),
});
export type Attachment = z.infer<typeof Attachment>;

export const UploadQuery = z.object({
  name: z.string().max(LIMITS.attachmentNameChars, `is over the limit of ${LIMITS.attachmentNameChars} characters`)
    .regex(/\S/, "is empty").describe("What people see it as, such as plan.txt"),
});

export const AttachmentIds = z.array(
  z.string().regex(/^\w{1,64}$/, "is not the id of a file. POST /v1/files gives one"),
)
  .max(LIMITS.attachments, `has more than the limit of ${LIMITS.attachments} files`)
  .refine((ids) => new Set(ids).size === ids.length, "names a file twice");
