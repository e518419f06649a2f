// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const FormValue: z.ZodUnion<readonly [z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodArray<z.ZodString>]>;
export type FormValue = z.infer<typeof FormValue>;
/** Only the keywords that shape a field's control are named. Any others still apply to the answer. */
export declare const FormProperty: z.ZodObject<{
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
}, z.core.$loose>;
export type FormProperty = z.infer<typeof FormProperty>;
/** A flat JSON Schema object, as in MCP elicitation. */
export declare const FormSchema: z.ZodObject<{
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
export type FormSchema = z.infer<typeof FormSchema>;
export declare const FormValues: z.ZodRecord<z.ZodString, z.ZodUnion<readonly [z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodArray<z.ZodString>]>>;
export type FormValues = z.infer<typeof FormValues>;
