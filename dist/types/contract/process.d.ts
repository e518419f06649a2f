// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const ProcessStatus: z.ZodEnum<{
    running: "running";
    exited: "exited";
    stopped: "stopped";
    timed_out: "timed_out";
    lost: "lost";
}>;
export type ProcessStatus = z.infer<typeof ProcessStatus>;
/** A command that `run_shell` started with `background: true`. */
export declare const BackgroundProcess: z.ZodObject<{
    process_id: z.ZodString;
    turn_id: z.ZodString;
    tool_call_id: z.ZodString;
    command: z.ZodString;
    cwd: z.ZodString;
    status: z.ZodEnum<{
        running: "running";
        exited: "exited";
        stopped: "stopped";
        timed_out: "timed_out";
        lost: "lost";
    }>;
    exit_code: z.ZodNullable<z.ZodInt>;
    started_at: z.ZodString;
    expires_at: z.ZodString;
    output: z.ZodString;
}, z.core.$strip>;
export type BackgroundProcess = z.infer<typeof BackgroundProcess>;
