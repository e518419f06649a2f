import { LIMITS } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";

/** The page that a mail links to. The URL is the credential. */
export const emailRoutes = (["GET", "POST"] as const).map((method) =>
  route({
    method,
    path: "/email/{message}",
    name: "emailPage",
    access: "anyone",
    async handle({ services: { inbox, config, uploads }, params: { message }, http }) {
      async function readForm(): Promise<URLSearchParams> {
        using upload = uploads.begin();
        return new URLSearchParams(new TextDecoder().decode(await upload.read(http.req.raw, LIMITS.emailFormBytes)));
      }
      const { visitPage } = await import("../src/notify/chat/page.ts");
      return await visitPage(inbox, {
        message,
        key: http.req.query("key") ?? "",
        file: http.req.query("file"),
        publicUrl: config.email && config.public_url,
        readForm: method === "POST" ? readForm : undefined,
      });
    },
  })
);
