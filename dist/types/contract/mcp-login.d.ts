// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const McpLogin: z.ZodObject<{
    server: z.ZodString;
    state: z.ZodEnum<{
        ended: "ended";
        logged_in: "logged_in";
        logged_out: "logged_out";
    }>;
    reason: z.ZodNullable<z.ZodString>;
    logged_in_at: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type McpLogin = z.infer<typeof McpLogin>;
export declare const McpLogins: z.ZodObject<{
    items: z.ZodArray<z.ZodObject<{
        server: z.ZodString;
        state: z.ZodEnum<{
            ended: "ended";
            logged_in: "logged_in";
            logged_out: "logged_out";
        }>;
        reason: z.ZodNullable<z.ZodString>;
        logged_in_at: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type McpLogins = z.infer<typeof McpLogins>;
export declare const NewMcpLogin: z.ZodObject<{
    redirect_uri: z.ZodURL;
}, z.core.$strict>;
export type NewMcpLogin = z.infer<typeof NewMcpLogin>;
export declare const StartedMcpLogin: z.ZodObject<{
    authorization_url: z.ZodString;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type StartedMcpLogin = z.infer<typeof StartedMcpLogin>;
export declare const McpLoginCallback: z.ZodObject<{
    callback_url: z.ZodURL;
}, z.core.$strict>;
export type McpLoginCallback = z.infer<typeof McpLoginCallback>;
