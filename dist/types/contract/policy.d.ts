// Built from src/ by `deno task build`. Do not edit.
/** The policy as the API shows it. src/config/policy.ts checks what people write. */
import { z } from "zod";
export declare const RuleTable: z.ZodObject<{
    match: z.ZodString;
    when: z.ZodOptional<z.ZodString>;
    reason: z.ZodOptional<z.ZodString>;
    outside: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>;
export type RuleTable = z.infer<typeof RuleTable>;
export declare const Rule: z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
    match: z.ZodString;
    when: z.ZodOptional<z.ZodString>;
    reason: z.ZodOptional<z.ZodString>;
    outside: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>]>;
export type Rule = z.infer<typeof Rule>;
export declare const Rules: z.ZodObject<{
    allow: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
        match: z.ZodString;
        when: z.ZodOptional<z.ZodString>;
        reason: z.ZodOptional<z.ZodString>;
        outside: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>]>>;
    ask: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
        match: z.ZodString;
        when: z.ZodOptional<z.ZodString>;
        reason: z.ZodOptional<z.ZodString>;
        outside: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>]>>;
    deny: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
        match: z.ZodString;
        when: z.ZodOptional<z.ZodString>;
        reason: z.ZodOptional<z.ZodString>;
        outside: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>]>>;
}, z.core.$strip>;
export type Rules = z.infer<typeof Rules>;
export declare const ApprovalEntry: z.ZodObject<{
    match: z.ZodArray<z.ZodString>;
    when: z.ZodOptional<z.ZodString>;
    to: z.ZodArray<z.ZodString>;
    quorum: z.ZodInt;
    allow_requester: z.ZodBoolean;
    valid_seconds: z.ZodOptional<z.ZodNumber>;
    remind_after: z.ZodOptional<z.ZodNumber>;
    escalate_after: z.ZodOptional<z.ZodNumber>;
    escalate_to: z.ZodOptional<z.ZodArray<z.ZodString>>;
}, z.core.$strip>;
export type ApprovalEntry = z.infer<typeof ApprovalEntry>;
export declare const Policy: z.ZodObject<{
    rules: z.ZodObject<{
        allow: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        ask: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        deny: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
    }, z.core.$strip>;
    approvals: z.ZodArray<z.ZodObject<{
        match: z.ZodArray<z.ZodString>;
        when: z.ZodOptional<z.ZodString>;
        to: z.ZodArray<z.ZodString>;
        quorum: z.ZodInt;
        allow_requester: z.ZodBoolean;
        valid_seconds: z.ZodOptional<z.ZodNumber>;
        remind_after: z.ZodOptional<z.ZodNumber>;
        escalate_after: z.ZodOptional<z.ZodNumber>;
        escalate_to: z.ZodOptional<z.ZodArray<z.ZodString>>;
    }, z.core.$strip>>;
    approvers: z.ZodArray<z.ZodString>;
}, z.core.$strip>;
export type Policy = z.infer<typeof Policy>;
export declare const LoadedPolicy: z.ZodObject<{
    rules: z.ZodObject<{
        allow: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        ask: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        deny: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
    }, z.core.$strip>;
    approvals: z.ZodArray<z.ZodObject<{
        match: z.ZodArray<z.ZodString>;
        when: z.ZodOptional<z.ZodString>;
        to: z.ZodArray<z.ZodString>;
        quorum: z.ZodInt;
        allow_requester: z.ZodBoolean;
        valid_seconds: z.ZodOptional<z.ZodNumber>;
        remind_after: z.ZodOptional<z.ZodNumber>;
        escalate_after: z.ZodOptional<z.ZodNumber>;
        escalate_to: z.ZodOptional<z.ZodArray<z.ZodString>>;
    }, z.core.$strip>>;
    approvers: z.ZodArray<z.ZodString>;
    hash: z.ZodString;
    loaded_at: z.ZodString;
}, z.core.$strip>;
export type LoadedPolicy = z.infer<typeof LoadedPolicy>;
export declare const CallerOrigin: z.ZodEnum<{
    agent: "agent";
    outside: "outside";
    gateway: "gateway";
}>;
export type CallerOrigin = z.infer<typeof CallerOrigin>;
export declare const PolicyQuestion: z.ZodObject<{
    arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    detail: z.ZodOptional<z.ZodObject<{
        command: z.ZodOptional<z.ZodString>;
        cwd: z.ZodOptional<z.ZodString>;
        scripts: z.ZodOptional<z.ZodArray<z.ZodObject<{
            path: z.ZodString;
            sha256: z.ZodString;
        }, z.core.$strict>>>;
        path: z.ZodOptional<z.ZodString>;
        paths: z.ZodOptional<z.ZodArray<z.ZodString>>;
        diff: z.ZodOptional<z.ZodString>;
    }, z.core.$strict>>;
    metadata: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    on_behalf_of: z.ZodOptional<z.ZodString>;
    tool: z.ZodString;
    person: z.ZodOptional<z.ZodString>;
    origin: z.ZodOptional<z.ZodEnum<{
        agent: "agent";
        outside: "outside";
        gateway: "gateway";
    }>>;
}, z.core.$strict>;
export type PolicyQuestion = z.infer<typeof PolicyQuestion>;
export declare const PolicyAnswer: z.ZodObject<{
    decision: z.ZodEnum<{
        allow: "allow";
        deny: "deny";
        ask: "ask";
    }>;
    to: z.ZodArray<z.ZodString>;
    quorum: z.ZodInt;
    rule: z.ZodNullable<z.ZodString>;
    reason: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type PolicyAnswer = z.infer<typeof PolicyAnswer>;
