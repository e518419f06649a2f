// Built from src/ by `deno task build`. Do not edit.
/** What a program sends in order to ask a person, and to act on the answer. */
import { z } from "zod";
/** What the policy judges of a request. */
export declare const AskedCall: z.ZodObject<{
    tool: z.ZodOptional<z.ZodString>;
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
}, z.core.$strict>;
export type AskedCall = z.infer<typeof AskedCall>;
export declare const NewRequest: z.ZodObject<{
    questions: z.ZodOptional<z.ZodArray<z.ZodObject<{
        header: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        question: z.ZodString;
        options: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            label: z.ZodString;
            description: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        }, z.core.$strip>]>>>>;
        allow_text: z.ZodOptional<z.ZodNullable<z.ZodBoolean>>;
        multi: z.ZodOptional<z.ZodNullable<z.ZodBoolean>>;
    }, z.core.$strict>>>;
    schema: z.ZodOptional<z.ZodObject<{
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
    }, z.core.$loose>>;
    key: z.ZodOptional<z.ZodString>;
    thread: z.ZodOptional<z.ZodString>;
    callback_url: z.ZodOptional<z.ZodString>;
    timeout_seconds: z.ZodOptional<z.ZodNumber>;
    valid_seconds: z.ZodOptional<z.ZodNumber>;
    to: z.ZodOptional<z.ZodArray<z.ZodString>>;
    quorum: z.ZodOptional<z.ZodInt>;
    tool: z.ZodOptional<z.ZodString>;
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
    kind: z.ZodOptional<z.ZodEnum<{
        question: "question";
        approval: "approval";
        form: "form";
    }>>;
    title: z.ZodString;
    body: z.ZodOptional<z.ZodString>;
    body_format: z.ZodOptional<z.ZodEnum<{
        markdown: "markdown";
        text: "text";
    }>>;
    attachments: z.ZodOptional<z.ZodArray<z.ZodString>>;
}, z.core.$strict>;
export type NewRequest = z.infer<typeof NewRequest>;
export declare const NewClaim: z.ZodObject<{
    claimant: z.ZodString;
}, z.core.$strict>;
export type NewClaim = z.infer<typeof NewClaim>;
export declare const NewOutcome: z.ZodObject<{
    claimant: z.ZodString;
    status: z.ZodEnum<{
        succeeded: "succeeded";
        failed: "failed";
    }>;
    result: z.ZodOptional<z.ZodUnknown>;
}, z.core.$strict>;
export type NewOutcome = z.infer<typeof NewOutcome>;
