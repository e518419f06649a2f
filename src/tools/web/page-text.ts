import type { Page } from "../../support/net/get.ts";

/** Deeper markup is left out, since converting it would overflow the stack. */
const HTML_DEPTH = 200;

function decode(bytes: Uint8Array, type: string): string {
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1024));
  const marked = start.startsWith("ÿþ") ? "utf-16le" : start.startsWith("þÿ") ? "utf-16be" : undefined;
  const named = /charset=["']?([\w-]+)/i.exec(type) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start);
  try {
    return new TextDecoder(marked ?? named?.[1]).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

/** A page as text: HTML without its markup and with its links made absolute, and other text as it is. */
export async function pageText({ bytes, headers }: Page, url: string): Promise<string> {
  const type = headers["content-type"] ?? "";
  const text = decode(bytes, type);
  if (text.includes("\0") || /^(image\/(?!svg)|audio|video|application\/pdf)/i.test(type)) {
    throw new Error(`${url} is not text (${type || "no type given"}).`);
  }
  if (!/html/i.test(type)) return text;
  const { convert } = await import("html-to-text");
  const pathRewrite = (link: string): string => URL.parse(link, url)?.href ?? link;
  return convert(text, {
    wordwrap: false,
    limits: { maxDepth: HTML_DEPTH },
    selectors: [
      { selector: "a", options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
      ...["img", "svg", "script", "style", "template"].map((selector) => ({ selector, format: "skip" })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  });
}
