/** @import { CardFile } from "holdpoint/cards" */
import { h } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { tags } from "../tags.js";
import { visible, visibleText } from "../text/visible.js";
import { Diff } from "./diff.js";

const { a, div, img, p, pre, small } = tags;

/** Laying out more text than this would stall a phone. */
const SHOWN_TEXT_BYTES = 1024 * 1024;
const FEW_LINES = 8;
// deno-lint-ignore no-control-regex
const COLOUR_CODES = /\x1b\[[\d;]{0,20}m/g;
const DIFF_START = /^--- .*\r?\n\+\+\+ .*\r?\n@@ -\d/m;

/** A FileReader heeds a byte order mark, which `Response.text` does not. @param {string} url @param {AbortSignal} signal */
async function fetchText(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const reader = new FileReader();
  reader.readAsText(await response.blob());
  await new Promise((resolve, reject) => Object.assign(reader, { onload: resolve, onerror: reject }));
  return String(reader.result);
}

/** @param {string} text */
function drawText(text) {
  if (!DIFF_START.test(text)) return pre("exact", visibleText(text));
  // Where only some lines end in CRLF, that is part of the change.
  return h(Diff, { path: "", diff: /(?<!\r)\n/.test(text) ? text : text.replaceAll("\r\n", "\n"), whole: true });
}

const notShown = () =>
  p({ class: "caution", role: "alert" }, "It could not be shown. Download it, or reload the page.");

/** @param {{ url: string, name: string }} props */
function TextFile({ url, name }) {
  const [text, setText] = useState(/** @type {string | null | undefined} */ (undefined));
  useEffect(() => {
    const leaving = new AbortController();
    fetchText(url, leaving.signal).then(setText, () => leaving.signal.aborted || setText(null));
    return () => leaving.abort();
  }, [url]);
  const content = useMemo(() => text && drawText(text.replace(COLOUR_CODES, "")), [text]);
  if (text === null) return notShown();
  if (text === undefined) return p("hint", "Loading…");
  const lines = text.trimEnd().split("\n").length;
  return [
    div({ class: "contents", tabIndex: 0, role: "group", "aria-label": name }, content),
    // A phone draws no scroll bar, so nothing else says that the box holds more.
    lines > FEW_LINES && p("hint", `It has ${lines.toLocaleString("en")} lines.`),
  ];
}

/** @param {{ url: string, name: string }} props */
function ImageFile({ url, name }) {
  const [hasFailed, setFailed] = useState(false);
  return hasFailed ? notShown() : img({ src: url, alt: name, onError: () => setFailed(true) });
}

/** @param {CardFile} file */
export function drawAttachment({ id, name, note, bytes, shownAs, path }) {
  // Relative, since a proxy may put the server under a path.
  const url = `.${path}`;
  const isLong = shownAs === "text" && bytes > SHOWN_TEXT_BYTES;
  return div(
    { class: "attachment", key: id },
    p(null, a({ href: url, download: "", title: "Download" }, visible(name)), " ", small(null, note)),
    isLong && p("caution", "It is too long to show here. Download it to read it."),
    shownAs === "text" && !isLong && bytes > 0 && h(TextFile, { url, name }),
    shownAs === "image" && h(ImageFile, { url, name }),
  );
}
