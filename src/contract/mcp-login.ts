import { z } from "zod";
import { Time } from "./page.ts";

export const McpLogin = z.object({
  server: z.string(),
  state: z.enum(["logged_in", "logged_out", "ended"]),
  reason: z.string().nullable().describe("Why it has ended"),
  logged_in_at: Time.nullable(),
});
export type McpLogin = z.infer<typeof McpLogin>;

export const McpLogins = z.object({ items: z.array(McpLogin) });
export type McpLogins = z.infer<typeof McpLogins>;

const Address = z.url({ protocol: /^https?$/ }).max(16_000);

export const NewMcpLogin = z.strictObject({
  redirect_uri: Address.describe("Where the authorization server sends the browser afterwards"),
});
export type NewMcpLogin = z.infer<typeof NewMcpLogin>;

export const StartedMcpLogin = z.object({ authorization_url: z.string(), expires_at: Time });
export type StartedMcpLogin = z.infer<typeof StartedMcpLogin>;

export const McpLoginCallback = z.strictObject({
  callback_url: Address.describe("The whole address that the browser was sent to, with its code and state"),
});
export type McpLoginCallback = z.infer<typeof McpLoginCallback>;
