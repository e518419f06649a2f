// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
import { InboxRequest } from "./request.js";
declare const UpdateCause: z.ZodEnum<{
    vote: "vote";
    reminder: "reminder";
    escalation: "escalation";
    config: "config";
    reassignment: "reassignment";
    people: "people";
    waited: "waited";
}>;
export type UpdateCause = z.infer<typeof UpdateCause>;
export declare const EVENT_DATA: {
    turn_queued: z.ZodObject<{
        prompt: z.ZodString;
    }, z.core.$strip>;
    turn_started: z.ZodObject<{
        prompt: z.ZodString;
        message_id: z.ZodString;
    }, z.core.$strip>;
    turn_steered: z.ZodObject<{
        prompt: z.ZodString;
        message_id: z.ZodString;
    }, z.core.$strip>;
    steering_joined: z.ZodObject<{
        prompt: z.ZodString;
        message_id: z.ZodString;
    }, z.core.$strip>;
    turn_delayed: z.ZodObject<{
        waiting_for: z.ZodObject<{
            kind: z.ZodEnum<{
                server: "server";
                workspace: "workspace";
                retry: "retry";
                slot: "slot";
                model: "model";
                worker: "worker";
            }>;
            message: z.ZodString;
            until: z.ZodNullable<z.ZodString>;
        }, z.core.$strip>;
    }, z.core.$strip>;
    turn_resumed: z.ZodObject<{}, z.core.$strip>;
    text_delta: z.ZodObject<{
        message_id: z.ZodString;
        text: z.ZodString;
    }, z.core.$strip>;
    reasoning_delta: z.ZodObject<{
        message_id: z.ZodString;
        text: z.ZodString;
    }, z.core.$strip>;
    message_completed: z.ZodObject<{
        message: z.ZodObject<{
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
    }, z.core.$strip>;
    message_discarded: z.ZodObject<{
        message_id: z.ZodString;
    }, z.core.$strip>;
    request_opened: z.ZodObject<{
        request: z.ZodType<InboxRequest, unknown, z.core.$ZodTypeInternals<InboxRequest, unknown>>;
    }, z.core.$strip>;
    request_closed: z.ZodObject<{
        request: z.ZodType<InboxRequest, unknown, z.core.$ZodTypeInternals<InboxRequest, unknown>>;
    }, z.core.$strip>;
    request_updated: z.ZodObject<{
        request: z.ZodType<InboxRequest, unknown, z.core.$ZodTypeInternals<InboxRequest, unknown>>;
        cause: z.ZodOptional<z.ZodEnum<{
            vote: "vote";
            reminder: "reminder";
            escalation: "escalation";
            config: "config";
            reassignment: "reassignment";
            people: "people";
            waited: "waited";
        }>>;
    }, z.core.$strip>;
    tool_started: z.ZodObject<{
        tool_call_id: z.ZodString;
        name: z.ZodString;
        arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    }, z.core.$strip>;
    tool_dispatched: z.ZodObject<{
        tool_call_id: z.ZodString;
        name: z.ZodString;
    }, z.core.$strip>;
    tool_output: z.ZodObject<{
        tool_call_id: z.ZodString;
        text: z.ZodString;
    }, z.core.$strip>;
    tool_completed: z.ZodObject<{
        tool_call_id: z.ZodString;
        name: z.ZodString;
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
        result: z.ZodString;
    }, z.core.$strip>;
    provider_retry: z.ZodObject<{
        attempt: z.ZodInt;
        of: z.ZodInt;
        delay_seconds: z.ZodNumber;
        retry_at: z.ZodOptional<z.ZodString>;
        error: z.ZodString;
        error_type: z.ZodString;
        cause: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>;
    context_compacted: z.ZodObject<{
        messages: z.ZodInt;
        summary: z.ZodString;
    }, z.core.$strip>;
    turn_completed: z.ZodObject<{
        reply: z.ZodString;
        output: z.ZodOptional<z.ZodUnknown>;
        stop_reason: z.ZodOptional<z.ZodEnum<{
            length: "length";
            end: "end";
            refusal: "refusal";
        }>>;
        stop_message: z.ZodOptional<z.ZodString>;
        unread_steering: z.ZodOptional<z.ZodInt>;
    }, z.core.$strip>;
    turn_failed: z.ZodObject<{
        error: z.ZodObject<{
            code: z.ZodString;
            message: z.ZodString;
            error_type: z.ZodOptional<z.ZodString>;
            cause: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        }, z.core.$strip>;
        unread_steering: z.ZodOptional<z.ZodInt>;
    }, z.core.$strip>;
    turn_cancelled: z.ZodObject<{
        unread_steering: z.ZodOptional<z.ZodInt>;
    }, z.core.$strip>;
    turn_reverted: z.ZodObject<{
        files: z.ZodInt;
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
        set_aside: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>;
    turn_unreverted: z.ZodObject<{
        files: z.ZodInt;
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
        set_aside: z.ZodOptional<z.ZodString>;
        still_reverted: z.ZodInt;
    }, z.core.$strip>;
};
export type EventType = keyof typeof EVENT_DATA;
export type EventData<T extends EventType> = z.infer<(typeof EVENT_DATA)[T]>;
/** The events that carry a request. Those of an outside request belong to no turn. */
declare const REQUEST_EVENTS: readonly ["request_opened", "request_closed", "request_updated"];
export type RequestEventType = (typeof REQUEST_EVENTS)[number];
export declare function isRequestEvent(type: string): type is RequestEventType;
declare const Envelope: z.ZodObject<{
    seq: z.ZodInt;
    session_id: z.ZodString;
    turn_id: z.ZodString;
    at: z.ZodString;
}, z.core.$strip>;
declare const RequestEnvelope: z.ZodObject<{
    seq: z.ZodInt;
    session_id: z.ZodString;
    at: z.ZodString;
    turn_id: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type EventOf<T extends EventType> = z.infer<T extends RequestEventType ? typeof RequestEnvelope : typeof Envelope> & {
    type: T;
    data: EventData<T>;
};
export type Event = {
    [T in EventType]: EventOf<T>;
}[EventType];
/** Built on demand: only the API description and tests need the whole union. */
export declare const Event: z.ZodType<Event>;
/** What a stream carries: stored events, and two frames that have no id. */
export type Frame = Event | {
    type: "open_requests";
    items: InboxRequest[];
    truncated?: true;
} | {
    type: "reset";
};
export declare const Frame: z.ZodType<Frame>;
export declare const StreamQuery: z.ZodObject<{
    named: z.ZodOptional<z.ZodEnum<{
        true: "true";
        false: "false";
    }>>;
}, z.core.$strip>;
export declare const InboxEventQuery: z.ZodObject<{
    named: z.ZodOptional<z.ZodEnum<{
        true: "true";
        false: "false";
    }>>;
    cursor: z.ZodOptional<z.ZodString>;
}, z.core.$strip>;
export declare const InboxFrames: z.ZodObject<{
    items: z.ZodArray<z.ZodType<Frame, unknown, z.core.$ZodTypeInternals<Frame, unknown>>>;
    cursor: z.ZodString;
    more: z.ZodBoolean;
}, z.core.$strip>;
export type InboxFrames = z.infer<typeof InboxFrames>;
export declare const EventQuery: z.ZodObject<{
    named: z.ZodOptional<z.ZodEnum<{
        true: "true";
        false: "false";
    }>>;
    after: z.ZodOptional<z.ZodString>;
    cursor: z.ZodOptional<z.ZodString>;
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
}, z.core.$strip>;
export declare const EventPage: z.ZodObject<{
    items: z.ZodArray<z.ZodType<Event, unknown, z.core.$ZodTypeInternals<Event, unknown>>>;
    next_cursor: z.ZodNullable<z.ZodString>;
    reset: z.ZodBoolean;
}, z.core.$strip>;
export type EventPage = z.infer<typeof EventPage>;
export {};
