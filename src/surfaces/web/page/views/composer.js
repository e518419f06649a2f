/** @import { TurnState } from "../state/transcript.js" */
import { useLayoutEffect, useRef } from "preact/hooks";
import { api } from "../state/api.js";
import { IMAGE_TYPES, Outgoing } from "../state/prompts.js";
import { tags } from "../tags.js";
import { firstLine } from "../text/format.js";
import { visibleProse } from "../text/visible.js";
import { errorNote, icon, onSubmit, rowsFor, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";

const { button, div, form, img, input, li, span, textarea, ul } = tags;

/** On a touch screen Enter makes a new line, and focus would raise a keyboard over the conversation. */
const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

/** @param {Outgoing} outgoing */
function attachments(outgoing) {
  return outgoing.attachments.map((it) => {
    const onClick = () => outgoing.setAttachments(outgoing.attachments.filter((other) => other !== it));
    return li(
      null,
      img({ src: `data:${it.image.media_type};base64,${it.image.data}`, alt: "" }),
      span("lines", it.name),
      button({ type: "button", class: "quiet", "aria-label": `Remove ${it.name}`, onClick }, icon("close")),
    );
  });
}

/** @param {{ sessionId: string, turns: TurnState[] }} props `turns` are those that have not ended. */
export function Composer({ sessionId, turns: [active, ...queued] }) {
  const outgoing = Outgoing.of(sessionId);
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const unsendable = outgoing.sending || outgoing.empty;
  const cancelling = useAction();
  useLayoutEffect(() => void (hasKeyboard() && box.current?.focus()), []);

  /** @param {TurnState} turn @param {string} name */
  const cancel = ({ id }, name) => {
    const work = () => api("POST", `sessions/${sessionId}/turns/${id}/cancel`);
    return destructiveButton({ action: cancelling, work, class: "quiet" }, name);
  };
  /** @param {Event} event @param {DataTransfer | null} transfer */
  const takeFiles = (event, transfer) => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    outgoing.attach([...transfer.files]);
  };

  return form(
    {
      class: "composer",
      onSubmit: onSubmit(() => outgoing.send()),
      onDragOver: (event) => event.preventDefault(),
      onDrop: (event) => takeFiles(event, event.dataTransfer),
    },
    errorNote(outgoing.error || cancelling.error),
    ul(
      "rows",
      queued.map((turn) =>
        li(
          null,
          span("hint", "Queued"),
          span("lines", visibleProse(firstLine(turn.prompt, 200))),
          cancel(turn, "Remove"),
        )
      ),
      attachments(outgoing),
    ),
    div(
      active ? "box busy" : "box",
      textarea({
        ref: box,
        rows: rowsFor(outgoing.text),
        "aria-label": "Prompt",
        placeholder: active ? "Steer this turn, or queue the next…" : "Send a prompt…",
        value: outgoing.text,
        onInput: (event) => outgoing.text = event.currentTarget.value,
        // Spreadsheets put a picture of the cells beside their text, and the text is what was meant.
        onPaste: (event) => event.clipboardData?.types.includes("text/plain") || takeFiles(event, event.clipboardData),
        onKeyDown(event) {
          if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard()) return;
          event.preventDefault();
          outgoing.send({ steer: Boolean(active) && (event.ctrlKey || event.metaKey) });
        },
      }),
      input({
        ref: picker,
        type: "file",
        hidden: true,
        multiple: true,
        accept: IMAGE_TYPES.join(),
        onChange({ currentTarget }) {
          outgoing.attach([...currentTarget.files ?? []]);
          currentTarget.value = "";
        },
      }),
      button(
        { type: "button", class: "quiet", "aria-label": "Attach an image", onClick: () => picker.current?.click() },
        icon("image"),
      ),
      active && cancel(active, "Cancel"),
      active && button({
        type: "button",
        title: "The model reads it at its next step (Ctrl+Enter)",
        "aria-disabled": unsendable,
        onClick: () => outgoing.send({ steer: true }),
      }, "Steer"),
      button({ class: "primary", "aria-disabled": unsendable }, active ? "Queue" : "Send"),
    ),
  );
}
