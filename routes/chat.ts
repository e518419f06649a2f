import { LinkCode, PressResult, Problem } from "../src/contract/mod.ts";
import { forbidden } from "../src/http/authorize.ts";
import { route } from "../src/http/route.ts";
import { heldTo } from "../src/policy/access.ts";

export const chatRoutes = [
  route({
    method: "POST",
    path: "/v1/people/{name}/link-code",
    name: "createLinkCode",
    summary: "Make a one-time code that links a person's Slack or Telegram account",
    access: "member",
    reply: LinkCode,
    status: 201,
    async handle({ services, params: { name }, caller }) {
      if ((heldTo(caller) ?? name) !== name) throw forbidden("A member can link only their own accounts.");
      return await (await import("../src/notify/chat/link.ts")).newLinkCode(services.store, name);
    },
  }),
  route({
    method: "POST",
    path: "/chat/ntfy/{message}/{choice}/{signature}",
    name: "pressNtfyButton",
    summary: "Answer by a button of an ntfy notification; the URL is the credential",
    access: "anyone",
    reply: PressResult,
    async handle({ services: { inbox, config }, params }) {
      // ntfy's web app presses from its own origin, and must be able to read the reply.
      const headers = { "Access-Control-Allow-Origin": "*" };
      try {
        const { pressButton } = await import("../src/notify/chat/ntfy-press.ts");
        return Response.json({ detail: await pressButton(inbox, config, params) }, { headers });
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        // Without its extras, since the URL gives no right to read the whole request.
        const problem = new Problem(error.status, error.code, error.message);
        return Response.json(problem, {
          status: error.status,
          headers: { ...headers, "Content-Type": "application/problem+json" },
        });
      }
    },
  }),
];
