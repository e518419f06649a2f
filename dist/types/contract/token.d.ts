// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const TokenScope: z.ZodEnum<{
    session: "session";
    gateway: "gateway";
    admin: "admin";
    inbox: "inbox";
    member: "member";
    service: "service";
    audit: "audit";
    metrics: "metrics";
}>;
export type TokenScope = z.infer<typeof TokenScope>;
export declare const NewToken: z.ZodObject<{
    name: z.ZodString;
    scope: z.ZodEnum<{
        gateway: "gateway";
        admin: "admin";
        inbox: "inbox";
        member: "member";
        service: "service";
        audit: "audit";
        metrics: "metrics";
    }>;
    sessions: z.ZodOptional<z.ZodBoolean>;
    person: z.ZodOptional<z.ZodString>;
    tools: z.ZodOptional<z.ZodArray<z.ZodString>>;
    servers: z.ZodOptional<z.ZodArray<z.ZodString>>;
    callback_prefix: z.ZodOptional<z.ZodString>;
    expires_at: z.ZodOptional<z.ZodNullable<z.ZodISODateTime>>;
}, z.core.$strict>;
export type NewToken = z.infer<typeof NewToken>;
export declare const Token: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    scope: z.ZodEnum<{
        session: "session";
        gateway: "gateway";
        admin: "admin";
        inbox: "inbox";
        member: "member";
        service: "service";
        audit: "audit";
        metrics: "metrics";
    }>;
    person: z.ZodNullable<z.ZodString>;
    tools: z.ZodArray<z.ZodString>;
    servers: z.ZodNullable<z.ZodArray<z.ZodString>>;
    sessions: z.ZodBoolean;
    callback_prefix: z.ZodNullable<z.ZodString>;
    made_by_member: z.ZodBoolean;
    created_at: z.ZodString;
    expires_at: z.ZodNullable<z.ZodString>;
    last_used_at: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type Token = z.infer<typeof Token>;
export declare const CreatedToken: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    scope: z.ZodEnum<{
        session: "session";
        gateway: "gateway";
        admin: "admin";
        inbox: "inbox";
        member: "member";
        service: "service";
        audit: "audit";
        metrics: "metrics";
    }>;
    person: z.ZodNullable<z.ZodString>;
    tools: z.ZodArray<z.ZodString>;
    servers: z.ZodNullable<z.ZodArray<z.ZodString>>;
    sessions: z.ZodBoolean;
    callback_prefix: z.ZodNullable<z.ZodString>;
    made_by_member: z.ZodBoolean;
    created_at: z.ZodString;
    expires_at: z.ZodNullable<z.ZodString>;
    last_used_at: z.ZodNullable<z.ZodString>;
    token: z.ZodString;
    callback_secret: z.ZodOptional<z.ZodString>;
}, z.core.$strip>;
export type CreatedToken = z.infer<typeof CreatedToken>;
export declare const NewSessionToken: z.ZodObject<{
    seconds: z.ZodOptional<z.ZodNumber>;
}, z.core.$strict>;
export type NewSessionToken = z.infer<typeof NewSessionToken>;
export declare const SessionToken: z.ZodObject<{
    token: z.ZodString;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type SessionToken = z.infer<typeof SessionToken>;
export declare const Me: z.ZodObject<{
    token: z.ZodObject<{
        id: z.ZodString;
        name: z.ZodString;
        scope: z.ZodEnum<{
            session: "session";
            gateway: "gateway";
            admin: "admin";
            inbox: "inbox";
            member: "member";
            service: "service";
            audit: "audit";
            metrics: "metrics";
        }>;
    }, z.core.$strip>;
    person: z.ZodNullable<z.ZodObject<{
        id: z.ZodString;
        name: z.ZodString;
        groups: z.ZodArray<z.ZodString>;
        folders: z.ZodArray<z.ZodString>;
        email: z.ZodNullable<z.ZodString>;
        slack: z.ZodNullable<z.ZodString>;
        telegram: z.ZodNullable<z.ZodString>;
        ntfy_topic: z.ZodNullable<z.ZodString>;
        created_at: z.ZodString;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type Me = z.infer<typeof Me>;
export declare const NewTicket: z.ZodObject<{
    path: z.ZodString;
}, z.core.$strict>;
export type NewTicket = z.infer<typeof NewTicket>;
export declare const Ticket: z.ZodObject<{
    ticket: z.ZodString;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type Ticket = z.infer<typeof Ticket>;
export declare const Login: z.ZodObject<{
    token: z.ZodString;
}, z.core.$strip>;
export declare const LoginMethods: z.ZodObject<{
    company_login_url: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export declare const Invite: z.ZodObject<{
    code: z.ZodString;
    link: z.ZodNullable<z.ZodString>;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type Invite = z.infer<typeof Invite>;
export declare const BrowserLogin: z.ZodObject<{
    id: z.ZodString;
    person: z.ZodNullable<z.ZodString>;
    token: z.ZodNullable<z.ZodString>;
    user_agent: z.ZodNullable<z.ZodString>;
    current: z.ZodBoolean;
    created_at: z.ZodString;
    expires_at: z.ZodString;
}, z.core.$strip>;
export type BrowserLogin = z.infer<typeof BrowserLogin>;
export declare const LoginQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    person: z.ZodOptional<z.ZodString>;
}, z.core.$strip>;
export type LoginQuery = z.infer<typeof LoginQuery>;
export { SURFACE_HEADER } from "./headers.js";
