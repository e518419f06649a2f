/**
 * Text that is only read is redacted and forgotten. But the arguments of an outside request or a gateway's call are
 * acted on, so the place of each secret in them is noted, to put it back then. The secret itself is never stored.
 */
import type { Redactor } from "../config/secrets.ts";
import { type Answer, type Arguments, invalid, valueAt } from "../contract/mod.ts";
import type { OutsideFields, Redaction, RequestRow } from "../store/rows.ts";
import { sha256 } from "../support/ids.ts";
import { mapStrings } from "../support/json-strings.ts";
import { REDACTED } from "../support/text.ts";
import type { Asked, Edit } from "./inbox.ts";

const HOLDS_SECRET = "holds one of the server's secrets, which would be stored and shown to others";

/** Enough to tell the server's secrets apart. */
function hashOf(secret: string): string {
  return sha256(secret).slice(0, 12);
}

export interface RedactedArguments {
  value: Arguments;
  redactions: Redaction[];
}

export function redactArguments(redactor: Redactor, given: Arguments): RedactedArguments {
  const redactions: Redaction[] = [];
  if (!redactor.isIn(given)) return { value: given, redactions };
  const secretOrMark = new RegExp([...redactor.values, REDACTED].map(RegExp.escape).join("|"), "g");
  const redactText = (text: string, path: string[]): string => {
    const marks: Redaction["marks"] = [];
    const clean = text.replace(secretOrMark, (found) => {
      marks.push(found === REDACTED ? null : hashOf(found));
      return REDACTED;
    });
    if (marks.some(Boolean)) redactions.push({ path, marks });
    return clean;
  };
  const refuseName = (name: string): string => {
    if (redactor.isIn(name)) throw invalid("arguments", `has a field whose name ${HOLDS_SECRET}`);
    return name;
  };
  return { value: mapStrings(given, redactText, refuseName), redactions };
}

function byPath(redactions: Redaction[]): Map<string, Redaction["marks"]> {
  return new Map(redactions.map(({ path, marks }) => [JSON.stringify(path), marks]));
}

function secretsByHash({ values }: Redactor): Map<string | null, string> {
  return new Map(values.map((secret) => [hashOf(secret), secret]));
}

/** False if a secret has been changed since it was taken out, or was another server's. */
export function hasSecretsOf(redactor: Redactor, redactions: Redaction[]): boolean {
  if (redactions.length === 0) return true;
  const secrets = secretsByHash(redactor);
  return redactions.every(({ marks }) => marks.every((hash) => hash === null || secrets.has(hash)));
}

/** The arguments with their secrets back in place. Check `hasSecretsOf` first. */
export function restoreArguments(redactor: Redactor, value: Arguments, redactions: Redaction[] = []): Arguments {
  if (redactions.length === 0) return value;
  const secrets = secretsByHash(redactor);
  const marksAt = byPath(redactions);
  return mapStrings(value, (text, path) => {
    const marks = marksAt.get(JSON.stringify(path))?.values();
    return marks ? text.replaceAll(REDACTED, () => secrets.get(marks.next().value!) ?? REDACTED) : text;
  });
}

/** What a request would be acted on with: a person's edit if there is one, and with its secrets. */
export function realArguments(redactor: Redactor, asked: Asked, edit?: Edit): Arguments {
  return edit?.answer.arguments
    ? restoreArguments(redactor, edit.answer.arguments, edit.redactions?.edit)
    : restoreArguments(redactor, asked.arguments, asked.redactions?.arguments);
}

/** A person edits what they were shown. A mark that they leave in its field stands for the same secret as before. */
function redactEdit(redactor: Redactor, request: RequestRow, edit: Arguments): RedactedArguments {
  const shown = request.redactions?.arguments;
  if (!shown) return redactArguments(redactor, edit);
  const marksAt = byPath(shown);
  mapStrings(edit, (text, path) => {
    const count = text.split(REDACTED).length - 1;
    const isInPlace = count === marksAt.get(JSON.stringify(path))?.length || valueAt(request.arguments, path) === text;
    if (count === 0 || isInPlace) return text;
    const remedy = `Leave each ${REDACTED} in the field where it was, or take them all out`;
    throw invalid(
      ["arguments", ...path].join("."),
      `has a ${REDACTED} that cannot be matched with a secret. ${remedy}`,
    );
  });
  if (!hasSecretsOf(redactor, shown)) {
    throw invalid("arguments", "held a secret that this server does not have. Deny it, and have it asked anew");
  }
  return redactArguments(redactor, restoreArguments(redactor, edit, shown));
}

/**
 * An answer as it may be stored. A value that would be acted on, and that no claim could restore, is refused instead.
 */
export function redactAnswer(
  redactor: Redactor,
  request: RequestRow,
  { arguments: edit, values, ...words }: Answer,
): { answer: Answer; redactions?: OutsideFields["redactions"] } {
  if (redactor.isIn(values)) throw invalid("values", HOLDS_SECRET);
  const answer = { ...redactor.redactJson(words), ...values && { values } };
  if (!edit) return { answer };
  if (request.origin === "call") {
    if (redactor.isIn(edit)) throw invalid("arguments", HOLDS_SECRET);
    return { answer: { ...answer, arguments: edit } };
  }
  const { value, redactions } = redactEdit(redactor, request, edit);
  return {
    answer: { ...answer, arguments: value },
    ...redactions.length > 0 && { redactions: { ...request.redactions, edit: redactions } },
  };
}
