import { z } from "zod";
import { Time } from "./page.ts";

export const LinkCode = z.object({
  code: z.string().describe("Links the Slack or Telegram account that sends it to the bot. It works once"),
  expires_at: Time,
});
export type LinkCode = z.infer<typeof LinkCode>;

export const PressResult = z.object({ detail: z.string().describe("What became of the request, in a sentence") });
