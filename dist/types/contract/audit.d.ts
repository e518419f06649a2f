// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const AuditType: z.ZodEnum<{
    session_created: "session_created";
    session_changed: "session_changed";
    session_deleted: "session_deleted";
    prompt_sent: "prompt_sent";
    request_opened: "request_opened";
    request_routed: "request_routed";
    request_reassigned: "request_reassigned";
    vote: "vote";
    vote_lapsed: "vote_lapsed";
    request_closed: "request_closed";
    request_claimed: "request_claimed";
    outcome_reported: "outcome_reported";
    call_allowed: "call_allowed";
    call_refused: "call_refused";
    policy_changed: "policy_changed";
    turn_reverted: "turn_reverted";
    turn_unreverted: "turn_unreverted";
    grant_created: "grant_created";
    grant_revoked: "grant_revoked";
    token_created: "token_created";
    token_rotated: "token_rotated";
    token_revoked: "token_revoked";
    login_ended: "login_ended";
    person_invited: "person_invited";
    person_created: "person_created";
    person_changed: "person_changed";
    person_deleted: "person_deleted";
    mcp_logged_in: "mcp_logged_in";
    mcp_logged_out: "mcp_logged_out";
    audit_trimmed: "audit_trimmed";
}>;
export type AuditType = z.infer<typeof AuditType>;
export declare const AuditDecision: z.ZodEnum<{
    cancelled: "cancelled";
    expired: "expired";
    allow: "allow";
    deny: "deny";
    answered: "answered";
}>;
export type AuditDecision = z.infer<typeof AuditDecision>;
/** With an entry's tool and arguments, what the policy needs to judge its call again. What is empty is left out. */
export declare const AuditCall: z.ZodObject<{
    origin: z.ZodEnum<{
        agent: "agent";
        outside: "outside";
        gateway: "gateway";
    }>;
    asked_at: z.ZodOptional<z.ZodString>;
    token: z.ZodOptional<z.ZodString>;
    person: z.ZodOptional<z.ZodString>;
    on_behalf_of: z.ZodOptional<z.ZodString>;
    asked_quorum: z.ZodOptional<z.ZodInt>;
    command: z.ZodOptional<z.ZodString>;
    folder: z.ZodOptional<z.ZodString>;
    paths: z.ZodOptional<z.ZodArray<z.ZodString>>;
    metadata: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    salt: z.ZodOptional<z.ZodString>;
    withheld: z.ZodOptional<z.ZodLiteral<true>>;
    asked_arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    edited: z.ZodOptional<z.ZodLiteral<true>>;
    unasked: z.ZodOptional<z.ZodLiteral<true>>;
    mode: z.ZodOptional<z.ZodString>;
    by_session: z.ZodOptional<z.ZodLiteral<true>>;
    cut: z.ZodOptional<z.ZodArray<z.ZodString>>;
}, z.core.$strip>;
export type AuditCall = z.infer<typeof AuditCall>;
/** What people were shown of a request, and how they voted. What is empty is left out. */
export declare const AuditRequest: z.ZodObject<{
    title: z.ZodString;
    command: z.ZodOptional<z.ZodString>;
    command_sha256: z.ZodOptional<z.ZodString>;
    folder: z.ZodOptional<z.ZodString>;
    body_sha256: z.ZodOptional<z.ZodString>;
    diff_sha256: z.ZodOptional<z.ZodString>;
    attachments: z.ZodOptional<z.ZodArray<z.ZodObject<{
        name: z.ZodString;
        bytes: z.ZodInt;
        sha256: z.ZodString;
    }, z.core.$strip>>>;
    scripts: z.ZodOptional<z.ZodArray<z.ZodObject<{
        path: z.ZodString;
        sha256: z.ZodString;
    }, z.core.$strict>>>;
    quorum: z.ZodOptional<z.ZodInt>;
    votes: z.ZodOptional<z.ZodArray<z.ZodObject<{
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
    }, z.core.$strip>>>;
}, z.core.$strip>;
export type AuditRequest = z.infer<typeof AuditRequest>;
/** The arguments of an entry of type audit_trimmed. */
export type AuditTrim = {
    through_seq: number;
    through_hash: string;
    audit_days?: number;
};
export declare const AuditHead: z.ZodObject<{
    seq: z.ZodInt;
    hash: z.ZodString;
}, z.core.$strip>;
export type AuditHead = z.infer<typeof AuditHead>;
/** Its hash covers every other field. So a field that is added must be absent from older entries, and not null. */
export declare const AuditEntry: z.ZodObject<{
    seq: z.ZodInt;
    at: z.ZodString;
    type: z.ZodEnum<{
        session_created: "session_created";
        session_changed: "session_changed";
        session_deleted: "session_deleted";
        prompt_sent: "prompt_sent";
        request_opened: "request_opened";
        request_routed: "request_routed";
        request_reassigned: "request_reassigned";
        vote: "vote";
        vote_lapsed: "vote_lapsed";
        request_closed: "request_closed";
        request_claimed: "request_claimed";
        outcome_reported: "outcome_reported";
        call_allowed: "call_allowed";
        call_refused: "call_refused";
        policy_changed: "policy_changed";
        turn_reverted: "turn_reverted";
        turn_unreverted: "turn_unreverted";
        grant_created: "grant_created";
        grant_revoked: "grant_revoked";
        token_created: "token_created";
        token_rotated: "token_rotated";
        token_revoked: "token_revoked";
        login_ended: "login_ended";
        person_invited: "person_invited";
        person_created: "person_created";
        person_changed: "person_changed";
        person_deleted: "person_deleted";
        mcp_logged_in: "mcp_logged_in";
        mcp_logged_out: "mcp_logged_out";
        audit_trimmed: "audit_trimmed";
    }>;
    actor: z.ZodNullable<z.ZodObject<{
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
    session_id: z.ZodNullable<z.ZodString>;
    request_id: z.ZodNullable<z.ZodString>;
    tool: z.ZodNullable<z.ZodString>;
    arguments: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    decision: z.ZodNullable<z.ZodEnum<{
        cancelled: "cancelled";
        expired: "expired";
        allow: "allow";
        deny: "deny";
        answered: "answered";
    }>>;
    reason: z.ZodNullable<z.ZodString>;
    surface: z.ZodNullable<z.ZodString>;
    rule: z.ZodNullable<z.ZodString>;
    policy: z.ZodNullable<z.ZodString>;
    call: z.ZodNullable<z.ZodObject<{
        origin: z.ZodEnum<{
            agent: "agent";
            outside: "outside";
            gateway: "gateway";
        }>;
        asked_at: z.ZodOptional<z.ZodString>;
        token: z.ZodOptional<z.ZodString>;
        person: z.ZodOptional<z.ZodString>;
        on_behalf_of: z.ZodOptional<z.ZodString>;
        asked_quorum: z.ZodOptional<z.ZodInt>;
        command: z.ZodOptional<z.ZodString>;
        folder: z.ZodOptional<z.ZodString>;
        paths: z.ZodOptional<z.ZodArray<z.ZodString>>;
        metadata: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        salt: z.ZodOptional<z.ZodString>;
        withheld: z.ZodOptional<z.ZodLiteral<true>>;
        asked_arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        edited: z.ZodOptional<z.ZodLiteral<true>>;
        unasked: z.ZodOptional<z.ZodLiteral<true>>;
        mode: z.ZodOptional<z.ZodString>;
        by_session: z.ZodOptional<z.ZodLiteral<true>>;
        cut: z.ZodOptional<z.ZodArray<z.ZodString>>;
    }, z.core.$strip>>;
    request: z.ZodNullable<z.ZodObject<{
        title: z.ZodString;
        command: z.ZodOptional<z.ZodString>;
        command_sha256: z.ZodOptional<z.ZodString>;
        folder: z.ZodOptional<z.ZodString>;
        body_sha256: z.ZodOptional<z.ZodString>;
        diff_sha256: z.ZodOptional<z.ZodString>;
        attachments: z.ZodOptional<z.ZodArray<z.ZodObject<{
            name: z.ZodString;
            bytes: z.ZodInt;
            sha256: z.ZodString;
        }, z.core.$strip>>>;
        scripts: z.ZodOptional<z.ZodArray<z.ZodObject<{
            path: z.ZodString;
            sha256: z.ZodString;
        }, z.core.$strict>>>;
        quorum: z.ZodOptional<z.ZodInt>;
        votes: z.ZodOptional<z.ZodArray<z.ZodObject<{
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
        }, z.core.$strip>>>;
    }, z.core.$strip>>;
    hash: z.ZodString;
}, z.core.$strip>;
export type AuditEntry = z.infer<typeof AuditEntry>;
export declare const AuditQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    since: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
    until: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
    actor: z.ZodOptional<z.ZodString>;
    session_id: z.ZodOptional<z.ZodString>;
    type: z.ZodOptional<z.ZodEnum<{
        session_created: "session_created";
        session_changed: "session_changed";
        session_deleted: "session_deleted";
        prompt_sent: "prompt_sent";
        request_opened: "request_opened";
        request_routed: "request_routed";
        request_reassigned: "request_reassigned";
        vote: "vote";
        vote_lapsed: "vote_lapsed";
        request_closed: "request_closed";
        request_claimed: "request_claimed";
        outcome_reported: "outcome_reported";
        call_allowed: "call_allowed";
        call_refused: "call_refused";
        policy_changed: "policy_changed";
        turn_reverted: "turn_reverted";
        turn_unreverted: "turn_unreverted";
        grant_created: "grant_created";
        grant_revoked: "grant_revoked";
        token_created: "token_created";
        token_rotated: "token_rotated";
        token_revoked: "token_revoked";
        login_ended: "login_ended";
        person_invited: "person_invited";
        person_created: "person_created";
        person_changed: "person_changed";
        person_deleted: "person_deleted";
        mcp_logged_in: "mcp_logged_in";
        mcp_logged_out: "mcp_logged_out";
        audit_trimmed: "audit_trimmed";
    }>>;
}, z.core.$strip>;
export type AuditQuery = z.infer<typeof AuditQuery>;
export declare const PastQuery: z.ZodObject<{
    since: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
}, z.core.$strip>;
export type PastQuery = z.infer<typeof PastQuery>;
