/** Tells an asker how its request differs from the one that first had its key. */
import { isDeepStrictEqual } from "node:util";
import { type Attachment, invalid, type NewRequest, type Problem } from "../../contract/mod.ts";
import type { ListedRequest } from "../../store/requests.ts";
import { oneLine } from "../../support/text.ts";

const SHOWN_CHARS = 200;

type Fields = Record<string, unknown>;

function filesOf(files: Attachment[] | null | undefined): string[] | undefined {
  return files?.length ? files.map(({ name, sha256 }) => `${name} (${sha256.slice(0, 8)})`) : undefined;
}

/** What a stored request still tells of how it was asked. The policy may have changed its approvers and its limits. */
function storedFields(row: ListedRequest): Fields {
  const { kind, summary: title, body, tool, metadata, on_behalf_of, callback_url } = row;
  const { command, cwd, path, diff } = row.detail as Fields;
  const given = row.redactions?.arguments ? undefined : row.arguments;
  const common = { kind, title, body, tool, metadata, on_behalf_of, callback_url, thread: row.title };
  return { ...common, command, cwd, path, diff, arguments: given, attachments: filesOf(row.attachments) };
}

function askedFields(request: NewRequest, files: Attachment[] | null, hidesArguments: boolean): Fields {
  const { kind = "approval", tool = "", arguments: given = {} } = request;
  const common = { ...request, ...request.detail, kind, tool };
  return { ...common, arguments: hidesArguments ? undefined : given, attachments: filesOf(files) };
}

function shown(value: unknown): string | null {
  const json = value === null ? "not given" : JSON.stringify(value);
  return json.length <= SHOWN_CHARS ? oneLine(json, SHOWN_CHARS) : null;
}

function differences(earlier: Fields, asked: Fields): string[] {
  return Object.entries(earlier).flatMap(([field, value]) => {
    const [was, is] = [value ?? null, asked[field] ?? null];
    if (isDeepStrictEqual(was, is)) return [];
    const name = field === "cwd" ? "folder (cwd)" : field;
    return shown(was) && shown(is) ? `its ${name} was ${shown(was)}, and is now ${shown(is)}` : `its ${name} differs`;
  });
}

function remedyFor(earlier: ListedRequest | undefined): string {
  if (!earlier || earlier.claimed_at !== null) {
    return "That one has been acted on. To do something new, use another key";
  }
  if (earlier.status !== "pending" && earlier.answer?.decision !== "allow") return "To ask anew, use another key";
  return "To go on with that one, ask just as before. To ask something else, withdraw it and use another key";
}

/** `earlier` is undefined if it was claimed, and has been deleted since. */
export function keyReused(
  id: string,
  earlier: ListedRequest | undefined,
  request: NewRequest,
  files: Attachment[] | null,
): Problem {
  const stored = earlier && storedFields(earlier);
  const found = stored ? differences(stored, askedFields(request, files, stored.arguments === undefined)) : [];
  const how = found.join("; ") ||
    (earlier ? "its approvers, time limits, questions, form or a secret differ" : "it differs");
  return invalid(
    "key",
    `was already used for ${id}, which asks something else: ${how}. ${remedyFor(earlier)}`,
    "key_reused",
  );
}
