import { messageOf } from "../../support/log.ts";
import type { Failure } from "./failure.ts";

function rootCause(error: Error): string {
  return error.cause instanceof Error ? rootCause(error.cause) : error.message;
}

/**
 * An error that is no crash of ours, in words and with its exit code; otherwise null. Errors are told apart by name,
 * so that nothing has to be loaded for it.
 */
export function explain(error: unknown): { message: string; exitCode: number } | null {
  if (!(error instanceof Error)) return null;
  const message = messageOf(error);
  switch (error.name) {
    case "Failure":
      return { message, exitCode: (error as Failure).exitCode };
    case "SettingsError":
      return { message, exitCode: 2 };
    case "DatabaseUnavailable":
      return { message, exitCode: 1 };
    case "Unreachable":
      return {
        message: `${message}: ${/Connection refused/i.exec(rootCause(error)) ?? rootCause(error)}`,
        exitCode: 1,
      };
    case "Problem": {
      const refusedToken = "status" in error && error.status === 401;
      const advice = "the server does not accept this token. Set HOLDPOINT_TOKEN to one that it does.";
      // A variable that was exported for a script is easily forgotten.
      const outOfScope = "code" in error && error.code === "forbidden" && Deno.env.get("HOLDPOINT_TOKEN")?.trim();
      const source = outOfScope ? " This command used the token in HOLDPOINT_TOKEN." : "";
      return { message: refusedToken ? advice : message + source, exitCode: 1 };
    }
    default:
      return null;
  }
}
