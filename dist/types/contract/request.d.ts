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
    id: z.ZodOptional<z.ZodString>;
    person: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    end_user: z.ZodOptional<z.ZodString>;
    person_id: z.ZodOptional<z.ZodString>;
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
/** A file that a command runs. A yes holds only while its content is the same. */
export declare const BoundScript: z.ZodObject<{
    path: z.ZodString;
    sha256: z.ZodString;
}, z.core.$strict>;
export type BoundScript = z.infer<typeof BoundScript>;
export declare const BodyFormat: z.ZodEnum<{
    markdown: "markdown";
    text: "text";
}>;
export type BodyFormat = z.infer<typeof BodyFormat>;
/** Every kind of request, with the schema of its `detail`. */
declare const DETAILS: {
    approval: z.ZodObject<{
        grant: z.ZodNullable<z.ZodString>;
        description: z.ZodOptional<z.ZodString>;
        command: z.ZodOptional<z.ZodString>;
        cwd: z.ZodOptional<z.ZodString>;
        background: z.ZodOptional<z.ZodLiteral<true>>;
        unconfined: z.ZodOptional<z.ZodLiteral<true>>;
        scripts: z.ZodOptional<z.ZodArray<z.ZodObject<{
            path: z.ZodString;
            sha256: z.ZodString;
        }, z.core.$strict>>>;
        patterns: z.ZodOptional<z.ZodArray<z.ZodString>>;
        path: z.ZodOptional<z.ZodString>;
        paths: z.ZodOptional<z.ZodArray<z.ZodString>>;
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
        crashes: z.ZodOptional<z.ZodInt>;
        started_at: z.ZodString;
        unconfined: z.ZodOptional<z.ZodLiteral<true>>;
        path: z.ZodOptional<z.ZodString>;
        diff: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>;
    form: z.ZodObject<{
        schema: z.ZodObject<{
            type: z.ZodOptional<z.ZodLiteral<"object">>;
            properties: z.ZodRecord<z.ZodString, z.ZodObject<{
                items: z.ZodOptional<z.ZodObject<{
                    enum: z.ZodOptional<z.ZodArray<z.ZodString>>;
                    enumNames: z.ZodOptional<z.ZodArray<z.ZodString>>;
                    oneOf: z.ZodOptional<z.ZodArray<z.ZodObject<{
                        const: z.ZodString;
                        title: z.ZodOptional<z.ZodString>;
                    }, z.core.$loose>>>;
                    anyOf: z.ZodOptional<z.ZodArray<z.ZodObject<{
                        const: z.ZodString;
                        title: z.ZodOptional<z.ZodString>;
                    }, z.core.$loose>>>;
                }, z.core.$loose>>;
                minItems: z.ZodOptional<z.ZodInt>;
                maxItems: z.ZodOptional<z.ZodInt>;
                enum: z.ZodOptional<z.ZodArray<z.ZodString>>;
                enumNames: z.ZodOptional<z.ZodArray<z.ZodString>>;
                oneOf: z.ZodOptional<z.ZodArray<z.ZodObject<{
                    const: z.ZodString;
                    title: z.ZodOptional<z.ZodString>;
                }, z.core.$loose>>>;
                anyOf: z.ZodOptional<z.ZodArray<z.ZodObject<{
                    const: z.ZodString;
                    title: z.ZodOptional<z.ZodString>;
                }, z.core.$loose>>>;
                type: z.ZodEnum<{
                    string: "string";
                    number: "number";
                    boolean: "boolean";
                    array: "array";
                    integer: "integer";
                }>;
                title: z.ZodOptional<z.ZodString>;
                description: z.ZodOptional<z.ZodString>;
                default: z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodArray<z.ZodString>]>>;
                format: z.ZodOptional<z.ZodString>;
                minLength: z.ZodOptional<z.ZodInt>;
                maxLength: z.ZodOptional<z.ZodInt>;
                minimum: z.ZodOptional<z.ZodNumber>;
                maximum: z.ZodOptional<z.ZodNumber>;
            }, z.core.$loose>>;
            required: z.ZodOptional<z.ZodArray<z.ZodString>>;
        }, z.core.$loose>;
    }, z.core.$strip>;
    budget: z.ZodObject<{
        budget: z.ZodObject<{
            tokens: z.ZodOptional<z.ZodInt>;
            usd: z.ZodOptional<z.ZodNumber>;
        }, z.core.$strict>;
        spent: z.ZodObject<{
            tokens: z.ZodInt;
            usd: z.ZodNumber;
        }, z.core.$strip>;
    }, z.core.$strip>;
};
export type RequestKind = keyof typeof DETAILS;
export declare const RequestKind: z.ZodEnum<{
    budget: "budget";
    question: "question";
    approval: "approval";
    directory: "directory";
    network: "network";
    install: "install";
    recovery: "recovery";
    form: "form";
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
    pattern: z.ZodOptional<z.ZodString>;
    reason: z.ZodOptional<z.ZodString>;
    arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    answer: z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>;
    answers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>>;
    values: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodArray<z.ZodString>]>>>;
    path: z.ZodOptional<z.ZodString>;
    writable: z.ZodOptional<z.ZodBoolean>;
}, z.core.$strict>;
export type Answer = z.infer<typeof Answer>;
/** What became of the action that a request allowed. Of a call of our agent, the result holds only an exit code. */
export declare const RequestOutcome: z.ZodObject<{
    status: z.ZodEnum<{
        succeeded: "succeeded";
        failed: "failed";
    }>;
    result: z.ZodUnknown;
    at: z.ZodString;
}, z.core.$strip>;
export type RequestOutcome = z.infer<typeof RequestOutcome>;
export declare const Vote: z.ZodObject<{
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
    decision: z.ZodEnum<{
        allow: "allow";
        deny: "deny";
    }>;
    reason: z.ZodNullable<z.ZodString>;
    surface: z.ZodString;
    at: z.ZodString;
}, z.core.$strip>;
export type Vote = z.infer<typeof Vote>;
export declare const RequestContext: z.ZodObject<{
    task: z.ZodString;
    explanation: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type RequestContext = z.infer<typeof RequestContext>;
/** What a request of the MCP gateway says of its call. */
export declare const GatewayFacts: z.ZodObject<{
    server: z.ZodString;
    annotations: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    last_waited_at: z.ZodString;
    last_ran_at: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type GatewayFacts = z.infer<typeof GatewayFacts>;
/** The fields with a default are always sent, except in events that were stored before the field existed. */
declare const RequestBase: z.ZodObject<{
    id: z.ZodString;
    may_allow: z.ZodDefault<z.ZodBoolean>;
    for_user: z.ZodDefault<z.ZodBoolean>;
    origin: z.ZodDefault<z.ZodEnum<{
        agent: "agent";
        outside: "outside";
        gateway: "gateway";
    }>>;
    session_id: z.ZodString;
    session_title: z.ZodNullable<z.ZodString>;
    owner: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    workspace: z.ZodString;
    turn_id: z.ZodNullable<z.ZodString>;
    tool_call_id: z.ZodNullable<z.ZodString>;
    title: z.ZodString;
    body: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    body_format: z.ZodDefault<z.ZodEnum<{
        markdown: "markdown";
        text: "text";
    }>>;
    attachments: z.ZodDefault<z.ZodArray<z.ZodObject<{
        id: z.ZodString;
        name: z.ZodString;
        media_type: z.ZodString;
        bytes: z.ZodInt;
        sha256: z.ZodString;
    }, z.core.$strip>>>;
    tool: z.ZodString;
    context: z.ZodDefault<z.ZodNullable<z.ZodObject<{
        task: z.ZodString;
        explanation: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>>>;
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
        pattern: z.ZodOptional<z.ZodString>;
        reason: z.ZodOptional<z.ZodString>;
        arguments: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        answer: z.ZodOptional<z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>;
        answers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodArray<z.ZodString>]>>>;
        values: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodArray<z.ZodString>]>>>;
        path: z.ZodOptional<z.ZodString>;
        writable: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>>;
    resolved_by: z.ZodNullable<z.ZodObject<{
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
    created_at: z.ZodString;
    closed_at: z.ZodNullable<z.ZodString>;
    expires_at: z.ZodNullable<z.ZodString>;
    valid_seconds: z.ZodDefault<z.ZodNullable<z.ZodNumber>>;
    valid_until: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    voided: z.ZodDefault<z.ZodNullable<z.ZodObject<{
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
        at: z.ZodString;
    }, z.core.$strip>>>;
    restored_from: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    to: z.ZodDefault<z.ZodArray<z.ZodString>>;
    quorum: z.ZodDefault<z.ZodInt>;
    votes: z.ZodDefault<z.ZodArray<z.ZodObject<{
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
        decision: z.ZodEnum<{
            allow: "allow";
            deny: "deny";
        }>;
        reason: z.ZodNullable<z.ZodString>;
        surface: z.ZodString;
        at: z.ZodString;
    }, z.core.$strip>>>;
    could_allow: z.ZodDefault<z.ZodNullable<z.ZodInt>>;
    can_allow: z.ZodDefault<z.ZodNullable<z.ZodArray<z.ZodString>>>;
    rule: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    on_behalf_of: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    metadata: z.ZodDefault<z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>>;
    requested_by: z.ZodDefault<z.ZodNullable<z.ZodObject<{
        kind: z.ZodEnum<{
            user: "user";
            rule: "rule";
        }>;
        name: z.ZodString;
        id: z.ZodOptional<z.ZodString>;
        person: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        end_user: z.ZodOptional<z.ZodString>;
        person_id: z.ZodOptional<z.ZodString>;
    }, z.core.$strip>>>;
    gateway: z.ZodDefault<z.ZodNullable<z.ZodObject<{
        server: z.ZodString;
        annotations: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
        last_waited_at: z.ZodString;
        last_ran_at: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>>>;
    claimed_at: z.ZodDefault<z.ZodNullable<z.ZodString>>;
    outcome: z.ZodDefault<z.ZodNullable<z.ZodObject<{
        status: z.ZodEnum<{
            succeeded: "succeeded";
            failed: "failed";
        }>;
        result: z.ZodUnknown;
        at: z.ZodString;
    }, z.core.$strip>>>;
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
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>;
    view: z.ZodDefault<z.ZodEnum<{
        summary: "summary";
        full: "full";
    }>>;
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
}, z.core.$strip>;
export type InboxQuery = z.infer<typeof InboxQuery>;
export declare const Reassignment: z.ZodObject<{
    to: z.ZodArray<z.ZodString>;
    reason: z.ZodString;
}, z.core.$strict>;
export type Reassignment = z.infer<typeof Reassignment>;
export declare const RequestWait: z.ZodObject<{
    wait: z.ZodOptional<z.ZodCoercedNumber<unknown>>;
}, z.core.$strip>;
export {};
