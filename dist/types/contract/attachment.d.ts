// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** A file that was uploaded, as the upload's reply gives it and a request lists it. */
export declare const Attachment: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    media_type: z.ZodString;
    bytes: z.ZodInt;
    sha256: z.ZodString;
}, z.core.$strip>;
export type Attachment = z.infer<typeof Attachment>;
export declare const UploadQuery: z.ZodObject<{
    name: z.ZodString;
}, z.core.$strip>;
export declare const AttachmentIds: z.ZodArray<z.ZodString>;
