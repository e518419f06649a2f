import { z } from "zod";
import { Time } from "./page.ts";

export const ProcessStatus = z.enum(["running", "exited", "stopped", "timed_out", "lost"])
  .describe("lost: it is gone and left no exit code, as after a reboot");
export type ProcessStatus = z.infer<typeof ProcessStatus>;

/** A command that `run_shell` started with `background: true`. */
export const BackgroundProcess = z.object({
  process_id: z.string(),
  turn_id: z.string(),
  tool_call_id: z.string(),
  command: z.string(),
  cwd: z.string(),
  status: ProcessStatus,
  exit_code: z.int().nullable(),
  started_at: Time,
  expires_at: Time.describe("When it is stopped, if it has not ended by then"),
  output: z.string().describe("The end of what it has printed"),
});
export type BackgroundProcess = z.infer<typeof BackgroundProcess>;
