// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const ChangeStatus: z.ZodEnum<{
    added: "added";
    modified: "modified";
    deleted: "deleted";
}>;
export type ChangeStatus = z.infer<typeof ChangeStatus>;
export declare const LineCounts: z.ZodObject<{
    added: z.ZodInt;
    removed: z.ZodInt;
}, z.core.$strip>;
export type LineCounts = z.infer<typeof LineCounts>;
export declare const ChangedFile: z.ZodObject<{
    path: z.ZodString;
    status: z.ZodEnum<{
        added: "added";
        modified: "modified";
        deleted: "deleted";
    }>;
    diff: z.ZodString;
    lines: z.ZodOptional<z.ZodObject<{
        added: z.ZodInt;
        removed: z.ZodInt;
    }, z.core.$strip>>;
    binary: z.ZodOptional<z.ZodLiteral<true>>;
    mode: z.ZodOptional<z.ZodObject<{
        from: z.ZodEnum<{
            file: "file";
            link: "link";
            executable: "executable";
        }>;
        to: z.ZodEnum<{
            file: "file";
            link: "link";
            executable: "executable";
        }>;
    }, z.core.$strip>>;
    during_command: z.ZodOptional<z.ZodLiteral<true>>;
    reverted: z.ZodOptional<z.ZodLiteral<true>>;
}, z.core.$strip>;
export type ChangedFile = z.infer<typeof ChangedFile>;
/** A change that was seen but not kept, so that it has no diff and a revert leaves it. */
export declare const Omission: z.ZodObject<{
    path: z.ZodNullable<z.ZodString>;
    reason: z.ZodString;
}, z.core.$strip>;
export type Omission = z.infer<typeof Omission>;
declare const Extent: z.ZodObject<{
    covers: z.ZodEnum<{
        commands: "commands";
        file_tools: "file_tools";
    }>;
    note: z.ZodNullable<z.ZodString>;
    omitted: z.ZodArray<z.ZodObject<{
        path: z.ZodNullable<z.ZodString>;
        reason: z.ZodString;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type Extent = z.infer<typeof Extent>;
export declare const ChangesQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    turn_id: z.ZodOptional<z.ZodString>;
}, z.core.$strip>;
export type ChangesQuery = z.infer<typeof ChangesQuery>;
export declare const TurnsQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    with: z.ZodOptional<z.ZodLiteral<"changes">>;
}, z.core.$strip>;
export type TurnsQuery = z.infer<typeof TurnsQuery>;
export declare const ChangePage: z.ZodObject<{
    covers: z.ZodEnum<{
        commands: "commands";
        file_tools: "file_tools";
    }>;
    note: z.ZodNullable<z.ZodString>;
    omitted: z.ZodArray<z.ZodObject<{
        path: z.ZodNullable<z.ZodString>;
        reason: z.ZodString;
    }, z.core.$strip>>;
    items: z.ZodArray<z.ZodObject<{
        path: z.ZodString;
        status: z.ZodEnum<{
            added: "added";
            modified: "modified";
            deleted: "deleted";
        }>;
        diff: z.ZodString;
        lines: z.ZodOptional<z.ZodObject<{
            added: z.ZodInt;
            removed: z.ZodInt;
        }, z.core.$strip>>;
        binary: z.ZodOptional<z.ZodLiteral<true>>;
        mode: z.ZodOptional<z.ZodObject<{
            from: z.ZodEnum<{
                file: "file";
                link: "link";
                executable: "executable";
            }>;
            to: z.ZodEnum<{
                file: "file";
                link: "link";
                executable: "executable";
            }>;
        }, z.core.$strip>>;
        during_command: z.ZodOptional<z.ZodLiteral<true>>;
        reverted: z.ZodOptional<z.ZodLiteral<true>>;
    }, z.core.$strip>>;
    next_cursor: z.ZodNullable<z.ZodString>;
    reverted: z.ZodOptional<z.ZodObject<{
        whole: z.ZodBoolean;
        set_aside: z.ZodArray<z.ZodString>;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type ChangePage = z.infer<typeof ChangePage>;
export declare const RevertOptions: z.ZodObject<{
    paths: z.ZodOptional<z.ZodArray<z.ZodString>>;
}, z.core.$strict>;
export type RevertOptions = z.infer<typeof RevertOptions>;
export declare const Revert: z.ZodObject<{
    covers: z.ZodEnum<{
        commands: "commands";
        file_tools: "file_tools";
    }>;
    note: z.ZodNullable<z.ZodString>;
    omitted: z.ZodArray<z.ZodObject<{
        path: z.ZodNullable<z.ZodString>;
        reason: z.ZodString;
    }, z.core.$strip>>;
    files: z.ZodArray<z.ZodObject<{
        path: z.ZodString;
        status: z.ZodEnum<{
            added: "added";
            modified: "modified";
            deleted: "deleted";
        }>;
    }, z.core.$strip>>;
    turn_id: z.ZodString;
    set_aside: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type Revert = z.infer<typeof Revert>;
export declare const Unrevert: z.ZodObject<{
    turn_id: z.ZodString;
    set_aside: z.ZodNullable<z.ZodString>;
    files: z.ZodArray<z.ZodObject<{
        path: z.ZodString;
        status: z.ZodEnum<{
            added: "added";
            modified: "modified";
            deleted: "deleted";
        }>;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type Unrevert = z.infer<typeof Unrevert>;
export {};
