// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** The names that every provider takes. */
export declare const OWN_TOOL_NAME: RegExp;
/** A tool that a session brings with it, and that a worker runs. */
export declare const OwnTool: z.ZodObject<{
    name: z.ZodString;
    description: z.ZodString;
    parameters: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    approval: z.ZodOptional<z.ZodEnum<{
        never: "never";
        always: "always";
    }>>;
    idempotent: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>;
export type OwnTool = z.infer<typeof OwnTool>;
export declare const OwnTools: z.ZodArray<z.ZodObject<{
    name: z.ZodString;
    description: z.ZodString;
    parameters: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    approval: z.ZodOptional<z.ZodEnum<{
        never: "never";
        always: "always";
    }>>;
    idempotent: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>>;
export declare const ToolNames: z.ZodArray<z.ZodString>;
export declare const CallClaim: z.ZodObject<{
    claimant: z.ZodString;
    tools: z.ZodOptional<z.ZodArray<z.ZodString>>;
    session_id: z.ZodOptional<z.ZodString>;
    lease_seconds: z.ZodOptional<z.ZodNumber>;
}, z.core.$strict>;
export type CallClaim = z.infer<typeof CallClaim>;
export declare const CallClaimQuery: z.ZodObject<{
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
}, z.core.$strip>;
export declare const ClaimedCall: z.ZodObject<{
    session_id: z.ZodString;
    id: z.ZodString;
    name: z.ZodString;
    arguments: z.ZodRecord<z.ZodString, z.ZodUnknown>;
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
    on_behalf_of: z.ZodNullable<z.ZodString>;
    metadata: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    lease_expires_at: z.ZodString;
}, z.core.$strip>;
export type ClaimedCall = z.infer<typeof ClaimedCall>;
export declare const CallRenewal: z.ZodObject<{
    claimant: z.ZodString;
}, z.core.$strict>;
export type CallRenewal = z.infer<typeof CallRenewal>;
export declare const CallLease: z.ZodObject<{
    id: z.ZodString;
    session_id: z.ZodString;
    lease_expires_at: z.ZodString;
}, z.core.$strip>;
export type CallLease = z.infer<typeof CallLease>;
export declare const CallResult: z.ZodObject<{
    claimant: z.ZodString;
    result: z.ZodUnknown & z.ZodType<{} | null, unknown, z.core.$ZodTypeInternals<{} | null, unknown>>;
    is_error: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>;
export type CallResult = z.infer<typeof CallResult>;
export declare const ReportedCall: z.ZodObject<{
    session_id: z.ZodString;
    id: z.ZodString;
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
}, z.core.$strip>;
export type ReportedCall = z.infer<typeof ReportedCall>;
