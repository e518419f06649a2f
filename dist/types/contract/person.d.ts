// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** The name of a person or a group. It appears in URLs and in config.toml, so it needs no quoting in either. */
export declare const PersonName: z.ZodString;
/** One bare address, with nothing that a mail header would read as a name, a list or a new line. */
export declare const Email: z.ZodEmail;
export declare const PersonPatch: z.ZodObject<{
    groups: z.ZodOptional<z.ZodArray<z.ZodString>>;
    folders: z.ZodOptional<z.ZodArray<z.ZodString>>;
    email: z.ZodOptional<z.ZodNullable<z.ZodEmail>>;
    slack: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    telegram: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    ntfy_topic: z.ZodOptional<z.ZodNullable<z.ZodString>>;
}, z.core.$strict>;
export type PersonPatch = z.infer<typeof PersonPatch>;
export declare const NewPerson: z.ZodObject<{
    groups: z.ZodOptional<z.ZodArray<z.ZodString>>;
    folders: z.ZodOptional<z.ZodArray<z.ZodString>>;
    email: z.ZodOptional<z.ZodNullable<z.ZodEmail>>;
    slack: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    telegram: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    ntfy_topic: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    name: z.ZodString;
}, z.core.$strict>;
export type NewPerson = z.infer<typeof NewPerson>;
export declare const Person: z.ZodObject<{
    id: z.ZodString;
    name: z.ZodString;
    groups: z.ZodArray<z.ZodString>;
    folders: z.ZodArray<z.ZodString>;
    email: z.ZodNullable<z.ZodString>;
    slack: z.ZodNullable<z.ZodString>;
    telegram: z.ZodNullable<z.ZodString>;
    ntfy_topic: z.ZodNullable<z.ZodString>;
    created_at: z.ZodString;
}, z.core.$strip>;
export type Person = z.infer<typeof Person>;
