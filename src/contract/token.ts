import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { PageQuery, Time } from "./page.ts";
import { Person, PersonName } from "./person.ts";

export const TokenScope = z.enum(["admin", "inbox", "member", "service", "gateway", "audit", "metrics", "session"]);
export type TokenScope = z.infer<typeof TokenScope>;

export const NewToken = z.strictObject({
  name: z.string().min(1).max(LIMITS.nameChars),
  scope: TokenScope.exclude(["session"]),
  sessions: z.boolean().optional().describe("For scope service: it may make sessions, and reaches only those"),
  person: PersonName.optional().describe("Whose token it is. Scope member needs one"),
  tools: z.array(z.string().min(1).max(LIMITS.nameChars)).max(LIMITS.tokenTools).optional()
    .describe("For scope service: the tools whose calls it may claim"),
  servers: z.array(z.string().min(1).max(LIMITS.nameChars)).min(1, "needs at least one server").max(LIMITS.mcpServers)
    .optional().describe("For scope gateway: the servers of [mcp] whose tools it may call. Default: all"),
  callback_prefix: z.string().max(LIMITS.callbackUrlChars).optional()
    .describe("The URL under which its requests may have a callback_url. Only an admin can set it"),
  expires_at: z.iso.datetime({ offset: true, error: "must be a time such as 2030-01-31T12:00:00Z" }).nullish()
    .describe("Default: when the token that makes it expires, if that does"),
});
export type NewToken = z.infer<typeof NewToken>;

export const Token = z.object({
  id: z.string(),
  name: z.string(),
  scope: TokenScope,
  person: z.string().nullable(),
  tools: z.array(z.string()),
  servers: z.array(z.string()).nullable().describe("For scope gateway. Null is all that its maker may use"),
  sessions: z.boolean(),
  callback_prefix: z.string().nullable(),
  made_by_member: z.boolean(),
  created_at: Time,
  expires_at: Time.nullable(),
  last_used_at: Time.nullable().describe(`Up to ${LIMITS.tokenUseMinutes} minutes behind`),
});
export type Token = z.infer<typeof Token>;

export const CreatedToken = Token.extend({
  token: z.string().describe("Shown this once"),
  callback_secret: z.string().optional().describe("With a callback_prefix: signs its callbacks. Shown this once"),
});
export type CreatedToken = z.infer<typeof CreatedToken>;

const SESSION_SECONDS = `must be from 1 to ${LIMITS.sessionTokenSeconds}`;

export const NewSessionToken = z.strictObject({
  seconds: z.number().min(1, SESSION_SECONDS).max(LIMITS.sessionTokenSeconds, SESSION_SECONDS).optional()
    .describe("Default: an hour"),
});
export type NewSessionToken = z.infer<typeof NewSessionToken>;

export const SessionToken = z.object({ token: z.string().describe("Of scope session"), expires_at: Time });
export type SessionToken = z.infer<typeof SessionToken>;

export const Me = z.object({ token: Token.pick({ id: true, name: true, scope: true }), person: Person.nullable() });
export type Me = z.infer<typeof Me>;

export const NewTicket = z.strictObject({
  path: z.string().max(LIMITS.pathChars).describe("The stream, such as /v1/sessions/ID/events"),
});
export type NewTicket = z.infer<typeof NewTicket>;

export const Ticket = z.object({ ticket: z.string(), expires_at: Time });
export type Ticket = z.infer<typeof Ticket>;

export const Login = z.object({ token: z.string().max(1000) });

export const LoginMethods = z.object({ company_login_url: z.string().nullable().describe("Null without [oidc]") });

export const Invite = z.object({
  code: z.string().describe("POST /v1/login takes it once, in place of a token"),
  link: z.string().nullable().describe("Null without public_url. It is the page's address with #token=CODE"),
  expires_at: Time,
});
export type Invite = z.infer<typeof Invite>;

export const BrowserLogin = z.object({
  id: z.string(),
  person: z.string().nullable(),
  token: z.string().nullable().describe("The name of the token that made it. Null after an invite or a company login"),
  user_agent: z.string().nullable(),
  current: z.boolean().describe("Whether this request came by it"),
  created_at: Time,
  expires_at: Time,
});
export type BrowserLogin = z.infer<typeof BrowserLogin>;

export const LoginQuery = PageQuery.extend({ person: PersonName.optional() });
export type LoginQuery = z.infer<typeof LoginQuery>;

export { SURFACE_HEADER } from "./headers.ts";
