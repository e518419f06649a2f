// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
import { InboxRequest } from "./request.js";
export declare const Image: z.ZodObject<{
    media_type: z.ZodEnum<{
        "image/png": "image/png";
        "image/jpeg": "image/jpeg";
        "image/gif": "image/gif";
        "image/webp": "image/webp";
    }>;
    data: z.ZodString;
}, z.core.$strict>;
export type Image = z.infer<typeof Image>;
/** The tool with which the model gives a turn's output. */
export declare const FINAL_OUTPUT = "final_output";
export declare const NewPrompt: z.ZodObject<{
    prompt: z.ZodString;
    images: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodObject<{
        media_type: z.ZodEnum<{
            "image/png": "image/png";
            "image/jpeg": "image/jpeg";
            "image/gif": "image/gif";
            "image/webp": "image/webp";
        }>;
        data: z.ZodString;
    }, z.core.$strict>>>>;
    steer: z.ZodOptional<z.ZodNullable<z.ZodBoolean>>;
    output_schema: z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>>;
}, z.core.$strict>;
export type NewPrompt = z.infer<typeof NewPrompt>;
/** Tokens. `input` counts the whole prompt, cached or not. */
export declare const Usage: z.ZodObject<{
    input: z.ZodInt;
    output: z.ZodInt;
    cache_read: z.ZodInt;
    cache_write: z.ZodInt;
}, z.core.$strip>;
export type Usage = z.infer<typeof Usage>;
export declare const NO_USAGE: Usage;
export declare function addUsage(a: Usage, b: Usage): Usage;
export declare const TurnStatus: z.ZodEnum<{
    cancelled: "cancelled";
    failed: "failed";
    queued: "queued";
    running: "running";
    waiting: "waiting";
    completed: "completed";
}>;
export type TurnStatus = z.infer<typeof TurnStatus>;
export declare function turnEnded(status: TurnStatus): boolean;
export declare const TurnError: z.ZodObject<{
    code: z.ZodString;
    message: z.ZodString;
    error_type: z.ZodOptional<z.ZodString>;
    cause: z.ZodOptional<z.ZodNullable<z.ZodString>>;
}, z.core.$strip>;
export type TurnError = z.infer<typeof TurnError>;
export declare const StopReason: z.ZodEnum<{
    length: "length";
    end: "end";
    refusal: "refusal";
}>;
export type StopReason = z.infer<typeof StopReason>;
/** What an unfinished turn is waiting for, other than a person or the turn before it. */
export declare const WaitingFor: z.ZodObject<{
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
export type WaitingFor = z.infer<typeof WaitingFor>;
export declare const CallCounts: z.ZodObject<{
    succeeded: z.ZodInt;
    failed: z.ZodInt;
    denied: z.ZodInt;
}, z.core.$strip>;
export type CallCounts = z.infer<typeof CallCounts>;
export declare const Turn: z.ZodObject<{
    id: z.ZodString;
    session_id: z.ZodString;
    status: z.ZodEnum<{
        cancelled: "cancelled";
        failed: "failed";
        queued: "queued";
        running: "running";
        waiting: "waiting";
        completed: "completed";
    }>;
    prompt: z.ZodString;
    reply: z.ZodNullable<z.ZodString>;
    output: z.ZodUnknown;
    calls: z.ZodObject<{
        succeeded: z.ZodInt;
        failed: z.ZodInt;
        denied: z.ZodInt;
    }, z.core.$strip>;
    stop_reason: z.ZodNullable<z.ZodEnum<{
        length: "length";
        end: "end";
        refusal: "refusal";
    }>>;
    stop_message: z.ZodNullable<z.ZodString>;
    error: z.ZodNullable<z.ZodObject<{
        code: z.ZodString;
        message: z.ZodString;
        error_type: z.ZodOptional<z.ZodString>;
        cause: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    }, z.core.$strip>>;
    usage: z.ZodObject<{
        input: z.ZodInt;
        output: z.ZodInt;
        cache_read: z.ZodInt;
        cache_write: z.ZodInt;
    }, z.core.$strip>;
    unread_steering: z.ZodInt;
    steering_id: z.ZodOptional<z.ZodString>;
    blocked_by: z.ZodNullable<z.ZodString>;
    waiting_for: z.ZodNullable<z.ZodObject<{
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
    }, z.core.$strip>>;
    open_requests: z.ZodArray<z.ZodType<InboxRequest, unknown, z.core.$ZodTypeInternals<InboxRequest, unknown>>>;
    truncated: z.ZodOptional<z.ZodLiteral<true>>;
    created_at: z.ZodString;
    ended_at: z.ZodNullable<z.ZodString>;
    reverted_at: z.ZodOptional<z.ZodString>;
}, z.core.$strip>;
export type Turn = z.infer<typeof Turn>;
export declare const TurnWait: z.ZodObject<{
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
    until: z.ZodOptional<z.ZodEnum<{
        waiting: "waiting";
        ended: "ended";
    }>>;
}, z.core.$strip>;
export type TurnWait = z.infer<typeof TurnWait>;
