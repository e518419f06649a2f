// Built from src/ by `deno task build`. Do not edit.
/** Trying a policy on the calls that the audit log has. */
import { z } from "zod";
export declare const NewReplay: z.ZodObject<{
    cursor: z.ZodOptional<z.ZodString>;
    since: z.ZodOptional<z.ZodUnion<readonly [z.ZodISODateTime, z.ZodISODate]>>;
    policy: z.ZodObject<{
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
}, z.core.$strict>;
export type NewReplay = z.infer<typeof NewReplay>;
export declare const ReplayPage: z.ZodObject<{
    calls: z.ZodInt;
    unchanged: z.ZodInt;
    changed: z.ZodArray<z.ZodObject<{
        from: z.ZodEnum<{
            allow: "allow";
            deny: "deny";
            ask: "ask";
        }>;
        to: z.ZodEnum<{
            allow: "allow";
            deny: "deny";
            ask: "ask";
        }>;
        count: z.ZodInt;
    }, z.core.$strip>>;
    unjudged: z.ZodArray<z.ZodObject<{
        reason: z.ZodString;
        tool: z.ZodString;
        count: z.ZodInt;
        denied: z.ZodInt;
    }, z.core.$strip>>;
    let_through: z.ZodArray<z.ZodObject<{
        entry: z.ZodObject<{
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
        by: z.ZodString;
    }, z.core.$strip>>;
    next_cursor: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type ReplayPage = z.infer<typeof ReplayPage>;
export declare const Suggestion: z.ZodObject<{
    rule: z.ZodObject<{
        match: z.ZodString;
        when: z.ZodOptional<z.ZodString>;
        reason: z.ZodOptional<z.ZodString>;
        outside: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>;
    count: z.ZodInt;
}, z.core.$strip>;
export type Suggestion = z.infer<typeof Suggestion>;
export declare const Suggestions: z.ZodObject<{
    items: z.ZodArray<z.ZodObject<{
        rule: z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>;
        count: z.ZodInt;
    }, z.core.$strip>>;
    toml: z.ZodString;
}, z.core.$strip>;
export type Suggestions = z.infer<typeof Suggestions>;
