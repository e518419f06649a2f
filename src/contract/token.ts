import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Time } from "./page.ts";

export const TokenScope = z.enum(["admin", "inbox"]);
export type TokenScope = z.infer<typeof TokenScope>;

export const NewToken = z.strictObject({ name: z.string().min(1).max(LIMITS.nameChars), scope: TokenScope });
export type NewToken = z.infer<typeof NewToken>;

export const Token = z.object({ id: z.string(), name: z.string(), scope: TokenScope, created_at: Time });
export type Token = z.infer<typeof Token>;

export const CreatedToken = Token.extend({ token: z.string().describe("Shown this once") });
export type CreatedToken = z.infer<typeof CreatedToken>;

export const Login = z.object({ token: z.string().max(1000) });

export { SURFACE_HEADER } from "./headers.ts";
