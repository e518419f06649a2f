import { fieldName, invalid, LIMITS, Problem } from "../contract/mod.ts";
import { runQuickJob } from "../support/jobs/run.ts";
import { messageOf } from "../support/log.ts";
import { restAfterLongStep } from "../support/pace.ts";
import { oneLine } from "../support/text.ts";
import { parseBodyJob, type Refusal, type Rounded, UNREADABLE } from "./parse-body.ts";
import type { Upload } from "./uploads.ts";

/** The slowest body of this size parses in some tens of milliseconds. */
const QUICK_BYTES = 2 * 1024 * 1024;

function problemOf({ status, code, detail }: Refusal): Problem {
  return new Problem(status, code, detail);
}

function problemOfNumber({ path, isTooLarge }: Rounded): Problem {
  const name = (keys: PropertyKey[]): string => oneLine(fieldName(keys), 200);
  const fault = isTooLarge ? "is too large" : "has too many digits";
  const why = `${fault} to be kept exactly. Send it as text: a string, in quotes`;
  // Every fault of a call's arguments is one of the field `arguments`.
  if (path[0] === "arguments" && path.length > 1) return invalid("arguments", `${name(path.slice(1))} ${why}`);
  return invalid(name(path) || "body", why);
}

/** The 422 for a number that would lose digits. The rest of its body could be read, so its `id` is known. */
export class RoundedNumber extends Problem {
  readonly id: Rounded["id"];

  constructor(rounded: Rounded) {
    const { status, code, message, extra } = problemOfNumber(rounded);
    super(status, code, message, extra);
    this.id = rounded.id;
  }
}

/**
 * Validation would drop this key, and a person would then allow arguments that lack what their asker goes on to use.
 */
function refuseProtoKeys(body: unknown): void {
  const field = ["arguments", "metadata"].find((name) => Object.hasOwn(Object(Object(body)[name]), "__proto__"));
  if (field) throw invalid(field, "cannot have a key named __proto__. Give it another name");
}

/** The body as JSON, whatever its Content-Type, so that plain `curl -d` works. A missing body counts as `{}`. */
export async function readJson(request: Request, upload: Upload, maxBytes: number): Promise<unknown> {
  const bytes = await upload.read(request, maxBytes).catch((error) => {
    throw error instanceof Problem ? error : problemOf(UNREADABLE);
  });
  const isQuick = bytes.length <= QUICK_BYTES;
  const options = { seconds: LIMITS.jobSeconds, isQuick, owner: "clients" } as const;
  const parsed = await runQuickJob(parseBodyJob, bytes, options).catch((error) => {
    throw new Problem(503, "too_busy", `The body could not be parsed just now. ${messageOf(error)}`);
  });
  if ("path" in parsed) throw new RoundedNumber(parsed);
  if (!("value" in parsed)) throw problemOf(parsed);
  refuseProtoKeys(parsed.value);
  // Taking a long result from the helper was one long step, and the caller's check of it is another.
  if (!isQuick) await restAfterLongStep();
  return parsed.value;
}
