import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Time } from "./page.ts";
import { Person, PersonName } from "./person.ts";

export const TokenScope = z.enum(["admin", "inbox", "member", "service", "gateway", "audit", "metrics"]);
export type TokenScope = z.infer<typeof TokenScope>;

export const NewToken = z.strictObject({
  name: z.string().min(1).max(LIMITS.nameChars),
  scope: TokenScope,
  person: PersonName.optional().describe("Whose token it is. Scope member needs one"),
  tools: z.array(z.string().min(1).max(LIMITS.nameChars)).max(LIMITS.tokenTools).optional()
    .describe("For scope service: the tools whose calls it may claim"),
  servers: z.array(z.string().min(1).max(LIMITS.nameChars)).min(1, "needs at least one server").max(LIMITS.mcpServers)
    .optional().describe("For scope gateway: the servers of [mcp] whose tools it may call. Default: all"),
});
export type NewToken = z.infer<typeof NewToken>;

export const Token = z.object({
  id: z.string(),
  name: z.string(),
  scope: TokenScope,
  person: z.string().nullable(),
  tools: z.array(z.string()),
  servers: z.array(z.string()).nullable().describe("For scope gateway. Null is all that its maker may use"),
  created_at: Time,
  last_used_at: Time.nullable().describe(`Up to ${LIMITS.tokenUseMinutes} minutes behind`),
});
export type Token = z.infer<typeof Token>;

export const CreatedToken = Token.extend({ token: z.string().describe("Shown this once") });
export type CreatedToken = z.infer<typeof CreatedToken>;

export const Me = z.object({ token: Token.pick({ id: true, name: true, scope: true }), person: Person.nullable() });
export type Me = z.infer<typeof Me>;

export const NewTicket = z.strictObject({
  path: z.string().max(LIMITS.pathChars).describe("The stream, such as /v1/sessions/ID/events"),
});
export type NewTicket = z.infer<typeof NewTicket>;

export const Ticket = z.object({ ticket: z.string(), expires_at: Time });
export type Ticket = z.infer<typeof Ticket>;

export const Login = z.object({ token: z.string().max(1000) });

export { SURFACE_HEADER } from "./headers.ts";
