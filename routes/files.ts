import { Attachment, LIMITS, Problem, UploadQuery } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";
import { downloadAttachment } from "../src/inbox/files/download.ts";
import { uploadFile } from "../src/inbox/files/upload.ts";

export const fileRoutes = [
  route({
    method: "POST",
    path: "/v1/files",
    name: "uploadFile",
    summary: "Store the body as a file, for this token's requests to attach",
    access: "request.file",
    query: UploadQuery,
    consumes: "application/octet-stream",
    reply: Attachment,
    status: 201,
    async handle({ services, http, query: { name }, caller }) {
      if (/^multipart\/form-data/i.test(http.req.header("content-type") ?? "")) {
        const detail = "The body is a form. Send the file's bytes alone, as curl does with --data-binary @FILE.";
        throw new Problem(415, "unsupported_media_type", detail);
      }
      const body = services.uploads.stream(http.req.raw, LIMITS.attachmentBytes);
      const file = { tokenId: caller.id, name, declaredBytes: body.declaredBytes, content: body.pieces };
      return await uploadFile(services.inbox, file).catch(async (error) => {
        await body.discard();
        throw error;
      });
    },
  }),
  route({
    method: "GET",
    path: "/v1/inbox/{id}/attachments/{file_id}",
    name: "getAttachment",
    summary: "Download a file that a request names",
    access: "request.read",
    produces: "application/octet-stream",
    handle: ({ services, params }) => downloadAttachment(services.store, params.id, params.file_id),
  }),
];
