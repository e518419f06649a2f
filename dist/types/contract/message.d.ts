// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const CallStatus: z.ZodEnum<{
    unknown: "unknown";
    cancelled: "cancelled";
    succeeded: "succeeded";
    failed: "failed";
    denied: "denied";
    proposed: "proposed";
    allowed: "allowed";
    started: "started";
}>;
export type CallStatus = z.infer<typeof CallStatus>;
export type CallEnd = Exclude<CallStatus, "proposed" | "allowed" | "started">;
/** One line of the audit trail, committed with the decision that it records. */
export declare const Decision: z.ZodObject<{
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
    surface: z.ZodString;
    reason: z.ZodNullable<z.ZodString>;
    request_id: z.ZodNullable<z.ZodString>;
    at: z.ZodString;
}, z.core.$strip>;
export type Decision = z.infer<typeof Decision>;
export declare const Call: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    edited_arguments: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    status: z.ZodEnum<{
        unknown: "unknown";
        cancelled: "cancelled";
        succeeded: "succeeded";
        failed: "failed";
        denied: "denied";
        proposed: "proposed";
        allowed: "allowed";
        started: "started";
    }>;
    result: z.ZodNullable<z.ZodString>;
    decisions: z.ZodArray<z.ZodObject<{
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
        surface: z.ZodString;
        reason: z.ZodNullable<z.ZodString>;
        request_id: z.ZodNullable<z.ZodString>;
        at: z.ZodString;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type Call = z.infer<typeof Call>;
export declare const Message: z.ZodObject<{
    id: z.ZodString;
    role: z.ZodEnum<{
        user: "user";
        assistant: "assistant";
    }>;
    turn_id: z.ZodString;
    text: z.ZodString;
    reasoning: z.ZodNullable<z.ZodString>;
    images: z.ZodArray<z.ZodObject<{
        media_type: z.ZodString;
        url: z.ZodString;
    }, z.core.$strip>>;
    tool_calls: z.ZodArray<z.ZodObject<{
        id: z.ZodString;
        name: z.ZodString;
        arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
        edited_arguments: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        status: z.ZodEnum<{
            unknown: "unknown";
            cancelled: "cancelled";
            succeeded: "succeeded";
            failed: "failed";
            denied: "denied";
            proposed: "proposed";
            allowed: "allowed";
            started: "started";
        }>;
        result: z.ZodNullable<z.ZodString>;
        decisions: z.ZodArray<z.ZodObject<{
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
            surface: z.ZodString;
            reason: z.ZodNullable<z.ZodString>;
            request_id: z.ZodNullable<z.ZodString>;
            at: z.ZodString;
        }, z.core.$strip>>;
    }, z.core.$strip>>;
    model: z.ZodNullable<z.ZodString>;
    usage: z.ZodNullable<z.ZodObject<{
        input: z.ZodInt;
        output: z.ZodInt;
        cache_read: z.ZodInt;
        cache_write: z.ZodInt;
    }, z.core.$strip>>;
    created_at: z.ZodString;
}, z.core.$strip>;
export type Message = z.infer<typeof Message>;
export declare const MessagePage: z.ZodObject<{
    items: z.ZodArray<z.ZodObject<{
        id: z.ZodString;
        role: z.ZodEnum<{
            user: "user";
            assistant: "assistant";
        }>;
        turn_id: z.ZodString;
        text: z.ZodString;
        reasoning: z.ZodNullable<z.ZodString>;
        images: z.ZodArray<z.ZodObject<{
            media_type: z.ZodString;
            url: z.ZodString;
        }, z.core.$strip>>;
        tool_calls: z.ZodArray<z.ZodObject<{
            id: z.ZodString;
            name: z.ZodString;
            arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
            edited_arguments: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
            status: z.ZodEnum<{
                unknown: "unknown";
                cancelled: "cancelled";
                succeeded: "succeeded";
                failed: "failed";
                denied: "denied";
                proposed: "proposed";
                allowed: "allowed";
                started: "started";
            }>;
            result: z.ZodNullable<z.ZodString>;
            decisions: z.ZodArray<z.ZodObject<{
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
                surface: z.ZodString;
                reason: z.ZodNullable<z.ZodString>;
                request_id: z.ZodNullable<z.ZodString>;
                at: z.ZodString;
            }, z.core.$strip>>;
        }, z.core.$strip>>;
        model: z.ZodNullable<z.ZodString>;
        usage: z.ZodNullable<z.ZodObject<{
            input: z.ZodInt;
            output: z.ZodInt;
            cache_read: z.ZodInt;
            cache_write: z.ZodInt;
        }, z.core.$strip>>;
        created_at: z.ZodString;
    }, z.core.$strip>>;
    next_cursor: z.ZodNullable<z.ZodString>;
    resume_after: z.ZodInt;
}, z.core.$strip>;
export type MessagePage = z.infer<typeof MessagePage>;
