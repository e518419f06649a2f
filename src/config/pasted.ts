/** Non-breaking, zero-width and other Unicode spaces, which come with text copied from a web page or a chat. */
const UNUSUAL_SPACE = /(?! )[\p{Zs}\u200b\u2060\ufeff]/u;

/** The strings and comments of TOML. These patterns match JSON's strings too. */
const LITERALS = [
  /"""[^"\\]*(?:(?:\\[^]|"(?!""))[^"\\]*)*"{3,5}/,
  /'''[^]*?'{3,5}/,
  /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/,
  /'[^'\n]*'?/,
  /#[^\n]*/,
];
const LITERAL_OR_UNUSUAL_SPACE = new RegExp(
  `(${LITERALS.map(({ source }) => source).join("|")})|${UNUSUAL_SPACE.source}`,
  "gu",
);

/** Replaces unusual spaces in TOML or JSON, except in strings and comments. Lines and columns stay the same. */
export function normalizeSpaces(text: string): string {
  return UNUSUAL_SPACE.test(text) ? text.replace(LITERAL_OR_UNUSUAL_SPACE, (_, literal) => literal ?? " ") : text;
}

/** The first unusual space in `text`, written as in `U+00A0`. */
export function findUnusualSpace(text: string): string | null {
  const code = UNUSUAL_SPACE.exec(text)?.[0].charCodeAt(0);
  return code === undefined ? null : `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** A hint to add to a syntax error if `text` has curly quotes. */
export function quotesHint(text = ""): string {
  return /[“”‘’]/.test(text) ? ' Use straight quotes (").' : "";
}
