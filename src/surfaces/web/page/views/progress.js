/** @import { Transcript } from "../state/transcript.js" */
/** @import { ComponentChildren } from "preact" */
import { tags } from "../tags.js";
import { failureText } from "../text/errors.js";
import { visibleProse } from "../text/visible.js";
import { countdown } from "./clock.js";

const { p, span } = tags;

/** @param {string} dot @param {ComponentChildren[]} words */
const note = (dot, ...words) => p("note working", span(`dot ${dot}`), span(null, ...words));

/** What a turn that needs no person is doing, or waiting for. @param {Transcript} transcript */
export function progress(transcript) {
  const { retry } = transcript;
  const delay = transcript.unfinishedTurns()[0]?.waiting_for;
  if (delay && delay.kind !== "retry") return note("waiting", "Delayed. ", visibleProse(delay.message));
  if (!retry) return note("running", "Working…");
  return note(
    "running",
    visibleProse(failureText(retry.error, retry)),
    ` Trying again (${retry.attempt} of ${retry.of})`,
    retry.retry_at && [" in ", countdown(retry.retry_at)],
    ".",
  );
}
