/** @import { Problem } from "holdpoint/problem" */

/** The one place where a failure is put into words. */

/** The server passes on what its validator says of a size or a type. @type {[RegExp, string][]} */
const PLAIN_WORDS = [
  [/^(is required|is empty|Too small: expected \w+ to have >=1 \w+)$/, "cannot be empty"],
  [/^Too small: expected \w+ to have >=(\d+) (\w+)$/, "needs at least $1 $2"],
  [/^Too big: expected \w+ to have <=(\d+) (\w+)$/, "can have at most $1 $2"],
  [/^Too small: expected \w+ to be >=(\S+)$/, "must be at least $1"],
  [/^Too small: expected \w+ to be >(\S+)$/, "must be more than $1"],
  [/^Too big: expected \w+ to be <=(\S+)$/, "must be at most $1"],
  [/^Too big: expected \w+ to be <(\S+)$/, "must be less than $1"],
  [/^Invalid input: expected int,.*/, "must be a whole number"],
  [/^Invalid input: expected number,.*/, "must be a number"],
  [/^Invalid option: expected one of (.*)/, "must be one of $1"],
  [/^Invalid (input|string)\b.*/, "is not valid"],
];

/** The labels of the page's fields, where they are not the API's name with a capital. @type {Record<string, string>} */
const LABELS = {
  "approval_mode": "Mode",
  "budget.tokens": "Budget in tokens",
  "budget.usd": "Budget in USD",
  "expires_at": "Expires",
  "ntfy_topic": "ntfy topic",
  "slack": "Slack user id",
  "telegram": "Telegram user id",
};

/** What only a program could do about a refusal, such as ", or send builtin_tools: []". */
const ADVICE_FOR_PROGRAMS = /(, or|\.) (send|pass) \w+: .*$/i;

/** @param {string} field As the API names it, such as `groups[0]` or `values.amount`. */
function labelOf(field) {
  const path = field.replace(/\[\d+\]/g, "");
  const name = path.slice(path.lastIndexOf(".") + 1).replaceAll("_", " ");
  return LABELS[path] ?? name.charAt(0).toUpperCase() + name.slice(1);
}

/** An error response. @param {Problem} problem */
export function problemText({ message: detail, extra: { field } }) {
  if (typeof field !== "string" || !detail.startsWith(`${field}: `)) return detail;
  const given = detail.slice(field.length + 2).replace(ADVICE_FOR_PROGRAMS, "").replace(/\.$/, "");
  const plain = PLAIN_WORDS.find(([pattern]) => pattern.test(given));
  const why = plain ? given.replace(...plain) : given;
  const isPredicate = /^(must|can|cannot|needs|is|has)\b/.test(why);
  const subject = `${isPredicate && field.endsWith("]") ? "Each of " : ""}“${labelOf(field)}”`;
  return `${subject}${isPredicate ? "" : ":"} ${why}.`;
}

/** A failed model call, with its type and cause. @param {string} message */
export function failureText(message, /** @type {{ error_type?: string, cause?: string | null }} */ failure) {
  const more = [failure.error_type, failure.cause].filter((it) => it && !message.includes(it));
  return more.length > 0 ? `${message} (${more.join(": ")})` : message;
}
