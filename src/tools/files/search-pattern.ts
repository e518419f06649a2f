const IGNORE_CASE = "(?i)";

/** Throws if `pattern` is not a regular expression. */
export function searchExpression(pattern: string): RegExp {
  return pattern.startsWith(IGNORE_CASE) ? new RegExp(pattern.slice(IGNORE_CASE.length), "i") : new RegExp(pattern);
}
