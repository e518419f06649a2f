import { LIMITS } from "../../contract/mod.ts";
import { defineJob } from "../../support/jobs/job.ts";
import { headAndTail, redacted } from "../../support/text.ts";

/** Deeper markup is left out, since converting it would overflow the stack. */
const HTML_DEPTH = 200;

/** HTML without its markup and with its links made absolute, cut to fit a result. Unclosed tags take quadratic time. */
export const htmlTextJob = defineJob(
  import.meta.url,
  async function htmlText({ html, url, secrets }: { html: string; url: string; secrets: string[] }): Promise<string> {
    const { convert } = await import("html-to-text");
    const pathRewrite = (link: string): string => URL.parse(link, url)?.href ?? link;
    const text = convert(html, {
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
    return headAndTail(redacted(text, secrets), LIMITS.resultChars);
  },
);
