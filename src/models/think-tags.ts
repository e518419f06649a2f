const OPENING_TAGS = ["<think>", "<thinking>", "<thought>"];

/** Takes a leading `<think>` block out of streamed text. A tag later in the text is only text. */
export class ThinkTags {
  /** The tags with the white space outside them, so that the text can be put together again exactly. */
  readonly wrapping = { before: "", after: "" };
  #state: "start" | "inside" | "after" | "text" = "start";
  #closingTag = "";
  /** What may be the start of a tag. */
  #held = "";

  constructor(private readonly emit: (type: "text" | "reasoning", text: string) => void) {}

  add(text: string): void {
    if (this.#state === "text") return this.emit("text", text);
    const pending = this.#held + text;
    this.#held = "";
    if (this.#state === "start") this.#open(pending);
    else if (this.#state === "inside") this.#close(pending);
    else this.#skipSpace(pending);
  }

  /** Gives up what was held back. */
  end(): void {
    if (this.#held) this.emit(this.#state === "inside" ? "reasoning" : "text", this.#held);
    this.#held = "";
  }

  #open(text: string): void {
    const start = text.trimStart();
    const tag = OPENING_TAGS.find((it) => start.startsWith(it));
    if (tag) {
      this.wrapping.before = text.slice(0, text.length - start.length) + tag;
      this.#closingTag = tag.replace("<", "</");
      this.#state = "inside";
      this.add(start.slice(tag.length));
    } else if (text.length < 100 && OPENING_TAGS.some((it) => it.startsWith(start))) this.#held = text;
    else {
      this.#state = "text";
      this.add(text);
    }
  }

  #close(text: string): void {
    const at = text.indexOf(this.#closingTag);
    if (at >= 0) {
      this.emit("reasoning", text.slice(0, at));
      this.wrapping.after = this.#closingTag;
      this.#state = "after";
      return this.add(text.slice(at + this.#closingTag.length));
    }
    const last = text.lastIndexOf("<");
    if (last >= 0 && this.#closingTag.startsWith(text.slice(last))) this.#held = text.slice(last);
    this.emit("reasoning", text.slice(0, text.length - this.#held.length));
  }

  #skipSpace(text: string): void {
    const rest = text.trimStart();
    this.wrapping.after += text.slice(0, text.length - rest.length);
    if (!rest) return;
    this.#state = "text";
    this.add(rest);
  }
}
