// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/**
 * How an action ended. It is unknown where it may have run, and nobody has said how it went. It is unclaimed where an
 * outside asker has a yes and has made no claim, which an asker need not do before it acts.
 */
export declare const HistoryOutcome: z.ZodEnum<{
    unknown: "unknown";
    succeeded: "succeeded";
    failed: "failed";
    running: "running";
    never_run: "never_run";
    unclaimed: "unclaimed";
}>;
export type HistoryOutcome = z.infer<typeof HistoryOutcome>;
/** The last decision on a request, or a call that ran without one. */
export declare const HistoryItem: z.ZodObject<{
    seq: z.ZodInt;
    at: z.ZodString;
    request_id: z.ZodNullable<z.ZodString>;
    session_id: z.ZodNullable<z.ZodString>;
    has_request: z.ZodBoolean;
    origin: z.ZodNullable<z.ZodEnum<{
        agent: "agent";
        outside: "outside";
        gateway: "gateway";
    }>>;
    kind: z.ZodNullable<z.ZodEnum<{
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>;
    result: z.ZodEnum<{
        cancelled: "cancelled";
        expired: "expired";
        answered: "answered";
        unasked: "unasked";
        denied: "denied";
        allowed: "allowed";
    }>;
    outcome: z.ZodNullable<z.ZodEnum<{
        unknown: "unknown";
        succeeded: "succeeded";
        failed: "failed";
        running: "running";
        never_run: "never_run";
        unclaimed: "unclaimed";
    }>>;
    title: z.ZodString;
    tool: z.ZodNullable<z.ZodString>;
    command: z.ZodNullable<z.ZodString>;
    folder: z.ZodNullable<z.ZodString>;
    arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    proposed_arguments: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    answers: z.ZodArray<z.ZodObject<{
        question: z.ZodString;
        answer: z.ZodString;
        options: z.ZodArray<z.ZodString>;
    }, z.core.$strip>>;
    asker: z.ZodNullable<z.ZodString>;
    by: z.ZodNullable<z.ZodObject<{
        kind: z.ZodEnum<{
            user: "user";
            rule: "rule";
        }>;
        name: z.ZodString;
        id: z.ZodOptional<z.ZodString>;
        person: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        end_user: z.ZodOptional<z.ZodString>;
        person_id: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>>;
    surface: z.ZodNullable<z.ZodString>;
    scope: z.ZodNullable<z.ZodString>;
    reason: z.ZodNullable<z.ZodString>;
    votes: z.ZodArray<z.ZodObject<{
        at: z.ZodString;
        decision: z.ZodEnum<{
            allow: "allow";
            deny: "deny";
        }>;
        by: z.ZodObject<{
            kind: z.ZodEnum<{
                user: "user";
                rule: "rule";
            }>;
            name: z.ZodString;
            id: z.ZodOptional<z.ZodString>;
            person: z.ZodOptional<z.ZodNullable<z.ZodString>>;
            end_user: z.ZodOptional<z.ZodString>;
            person_id: z.ZodOptional<z.ZodString>;
        }, z.core.$strip>;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type HistoryItem = z.infer<typeof HistoryItem>;
export declare const HistoryQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    since: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
    until: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
    search: z.ZodOptional<z.ZodString>;
    result: z.ZodOptional<z.ZodEnum<{
        answered: "answered";
        unasked: "unasked";
        denied: "denied";
        allowed: "allowed";
        unanswered: "unanswered";
    }>>;
    outcome: z.ZodOptional<z.ZodEnum<{
        unknown: "unknown";
        succeeded: "succeeded";
        failed: "failed";
        running: "running";
        never_run: "never_run";
        unclaimed: "unclaimed";
    }>>;
    kind: z.ZodOptional<z.ZodEnum<{
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>;
    by: z.ZodOptional<z.ZodLiteral<"me">>;
}, z.core.$strip>;
export type HistoryQuery = z.infer<typeof HistoryQuery>;
