// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const RequestStatus: z.ZodEnum<{
    pending: "pending";
    resolved: "resolved";
    cancelled: "cancelled";
    expired: "expired";
}>;
export type RequestStatus = z.infer<typeof RequestStatus>;
export declare const Arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
export type Arguments = z.infer<typeof Arguments>;
/** Who decided: a token's name, or a rule's. */
export declare const Actor: z.ZodObject<{
    kind: z.ZodEnum<{
        user: "user";
        rule: "rule";
    }>;
    name: z.ZodString;
}, z.core.$strip>;
export type Actor = z.infer<typeof Actor>;
export declare const Question: z.ZodObject<{
    id: z.ZodString;
    header: z.ZodNullable<z.ZodString>;
    question: z.ZodString;
    options: z.ZodArray<z.ZodObject<{
        label: z.ZodString;
        description: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>>;
    allow_text: z.ZodBoolean;
    multi: z.ZodBoolean;
}, z.core.$strip>;
export type Question = z.infer<typeof Question>;
/** Every kind of request, with the schema of its `detail`. */
declare const DETAILS: {
    approval: z.ZodObject<{
        grant: z.ZodNullable<z.ZodString>;
        command: z.ZodOptional<z.ZodString>;
        cwd: z.ZodOptional<z.ZodString>;
        path: z.ZodOptional<z.ZodString>;
        diff: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>;
    question: z.ZodObject<{
        questions: z.ZodArray<z.ZodObject<{
            id: z.ZodString;
            header: z.ZodNullable<z.ZodString>;
            question: z.ZodString;
            options: z.ZodArray<z.ZodObject<{
                label: z.ZodString;
                description: z.ZodNullable<z.ZodString>;
            }, z.core.$strip>>;
            allow_text: z.ZodBoolean;
            multi: z.ZodBoolean;
        }, z.core.$strip>>;
    }, z.core.$strip>;
    directory: z.ZodObject<{
        path: z.ZodNullable<z.ZodString>;
        writable: z.ZodBoolean;
    }, z.core.$strip>;
    network: z.ZodObject<{
        hosts: z.ZodArray<z.ZodObject<{
            host: z.ZodString;
            blocked_seconds_ago: z.ZodNullable<z.ZodNumber>;
        }, z.core.$strip>>;
    }, z.core.$strip>;
    install: z.ZodObject<{
        name: z.ZodString;
        version: z.ZodString;
        summary: z.ZodString;
    }, z.core.$strip>;
    recovery: z.ZodObject<{
        started_at: z.ZodString;
        path: z.ZodOptional<z.ZodString>;
        diff: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>;
};
export type RequestKind = keyof typeof DETAILS;
export declare const RequestKind: z.ZodEnum<{
    question: "question";
    approval: "approval";
    directory: "directory";
    network: "network";
    install: "install";
    recovery: "recovery";
}>;
export type Detail<K extends RequestKind = RequestKind> = z.infer<(typeof DETAILS)[K]>;
/**
 * One vocabulary for every kind; each kind takes the fields that fit it. Strict, because a mistyped `arguments`
 * that was ignored would run the very call that the person meant to change.
 */
export declare const Answer: z.ZodObject<{
    decision: z.ZodOptional<z.ZodEnum<{
        allow: "allow";
        deny: "deny";
    }>>;
    scope: z.ZodOptional<z.ZodEnum<{
        once: "once";
        session: "session";
    }>>;
    reason: z.ZodOptional<z.ZodString>;
    arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    answer: z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>;
    answers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>>;
    path: z.ZodOptional<z.ZodString>;
    writable: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>;
export type Answer = z.infer<typeof Answer>;
declare const RequestBase: z.ZodObject<{
    id: z.ZodString;
    session_id: z.ZodString;
    session_title: z.ZodNullable<z.ZodString>;
    workspace: z.ZodString;
    turn_id: z.ZodString;
    tool_call_id: z.ZodString;
    title: z.ZodString;
    tool: z.ZodString;
    status: z.ZodEnum<{
        pending: "pending";
        resolved: "resolved";
        cancelled: "cancelled";
        expired: "expired";
    }>;
    arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    reason: z.ZodNullable<z.ZodString>;
    answer: z.ZodNullable<z.ZodObject<{
        decision: z.ZodOptional<z.ZodEnum<{
            allow: "allow";
            deny: "deny";
        }>>;
        scope: z.ZodOptional<z.ZodEnum<{
            once: "once";
            session: "session";
        }>>;
        reason: z.ZodOptional<z.ZodString>;
        arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        answer: z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>;
        answers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>>;
        path: z.ZodOptional<z.ZodString>;
        writable: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>>;
    resolved_by: z.ZodNullable<z.ZodObject<{
        kind: z.ZodEnum<{
            user: "user";
            rule: "rule";
        }>;
        name: z.ZodString;
    }, z.core.$strip>>;
    surface: z.ZodNullable<z.ZodString>;
    created_at: z.ZodString;
    closed_at: z.ZodNullable<z.ZodString>;
    expires_at: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type RequestOf<K extends RequestKind> = z.infer<typeof RequestBase> & {
    kind: K;
    detail: Detail<K>;
};
export type InboxRequest = {
    [K in RequestKind]: RequestOf<K>;
}[RequestKind];
export declare const InboxRequest: z.ZodType<InboxRequest>;
export declare const InboxQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    status: z.ZodDefault<z.ZodEnum<{
        pending: "pending";
        resolved: "resolved";
        cancelled: "cancelled";
        expired: "expired";
        all: "all";
    }>>;
    session_id: z.ZodOptional<z.ZodString>;
    kind: z.ZodOptional<z.ZodEnum<{
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
    }>>;
    view: z.ZodDefault<z.ZodEnum<{
        summary: "summary";
        full: "full";
    }>>;
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
}, z.core.$strip>;
export type InboxQuery = z.infer<typeof InboxQuery>;
export {};
