/**
 * How much an ntfy notification can hold. ntfy sends it to phones as one JSON document that has all of it twice, for
 * Android and for iOS, and the first 100 bytes of its text a third time. If that is over the limit, ntfy cuts the end
 * off the text, leaves no mark in it, and keeps the buttons.
 */
import { Buffer } from "node:buffer";
import { LIMITS } from "../../contract/mod.ts";
import { type Extras, type Format, STATUS_SIZE } from "./channel.ts";

/** The document with no text and no buttons, for the longest topic and heading, and with those 100 bytes. */
const ENVELOPE_BYTES = 1050;
/** One copy of a button, less its label, its choice and the server's address. */
const BUTTON_BYTES = 200;
/** The address of the card, less the server's. */
const CARD_PATH_BYTES = 45;
const HINT_BYTES = 100;
const STATUS_LABEL_BYTES = 12;

/** What Go's JSON encoder adds to `text`. It also spells out `<`, `>` and `&`. */
function escapeBytes(text: string): number {
  const spelt = JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, "\\u0000");
  return Buffer.byteLength(spelt) - 2 - Buffer.byteLength(text);
}

/** What `text` adds to each of the two copies. Its escapes may be in the third, so they count half as much again. */
function sizeOf(text: string): number {
  return Buffer.byteLength(text) + 1.5 * escapeBytes(text);
}

/** The buttons are JSON inside JSON, so their escapes are escaped. */
function buttonBytes(text: string): number {
  return BUTTON_BYTES + Buffer.byteLength(text) + 3 * escapeBytes(text);
}

export function ntfyFormat(publicUrl = ""): Format {
  function roomBeside({ buttons, hasLink, takesVotes }: Extras): number {
    const pressed = buttons.reduce((sum, { id, label }) => sum + buttonBytes(publicUrl + id + label), 0);
    const link = hasLink ? buttonBytes(publicUrl) + HINT_BYTES : 0;
    const status = takesVotes ? STATUS_SIZE + STATUS_LABEL_BYTES : 0;
    const click = sizeOf(publicUrl) + CARD_PATH_BYTES;
    return (LIMITS.ntfyBytes - ENVELOPE_BYTES) / 2 - pressed - link - status - click;
  }
  return { name: "ntfy", addressField: "ntfy_topic", roomBeside, sizeOf, buttons: 3, takesReplies: false };
}
