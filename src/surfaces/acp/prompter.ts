import { closedFirst, persistently } from "../../client/mod.ts";
import { denies, describeCard, stillNeeded, whyWithheld } from "../../contract/cards/mod.ts";
import { type Answer, type InboxRequest, LIMITS, Problem } from "../../contract/mod.ts";
import { sleep } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import type { Backend } from "./backend.ts";
import { howClosed, type ShownCall } from "./calls.ts";
import { cardMarkdown } from "./card-text.ts";
import type { Editor } from "./editor.ts";
import { askAsChoices, askInForm, fieldText } from "./forms.ts";
import { literal } from "./markdown.ts";
import { askPermission, denial, DISMISSED } from "./permissions.ts";

/** Puts a session's open requests to the editor, and its answers to the inbox, which decides whose answer wins. */
export class EditorPrompter {
  readonly #open = new Map<string, { withdraw: AbortController; answering: boolean; restoredFrom: string | null }>();

  /** Once `disconnected` has aborted nothing is answered, so whatever is pending stays pending. */
  constructor(
    private readonly backend: Backend,
    private readonly editor: Editor,
    private readonly disconnected: AbortSignal,
    private readonly cancelTurn: (turnId: string) => Promise<void>,
  ) {}

  ask(request: InboxRequest, call: ShownCall): void {
    const asked = this.#open.get(request.id);
    if (asked && asked.restoredFrom === request.restored_from) return;
    // What the editor was shown before a restore lacks the warning.
    asked?.withdraw.abort();
    const entry = { withdraw: new AbortController(), answering: false, restoredFrom: request.restored_from };
    this.#open.set(request.id, entry);
    const signal = AbortSignal.any([entry.withdraw.signal, this.disconnected]);
    this.#askAndResolve(request, call, entry, signal).catch(async (error) => {
      if (!signal.aborted) await this.#leaveInInbox(request, `The answer was not taken: ${messageOf(error)}`);
    });
  }

  async closed(request: InboxRequest): Promise<void> {
    const entry = this.#open.get(request.id);
    this.#open.delete(request.id);
    entry?.withdraw.abort();
    if (!entry || entry.answering || request.status === "cancelled" || request.resolved_by?.kind === "rule") return;
    await this.editor.notice("info", `${howClosed(request)}: ${request.title}`);
  }

  withdrawAll(): void {
    for (const { withdraw } of this.#open.values()) withdraw.abort();
    this.#open.clear();
  }

  async #askAndResolve(
    request: InboxRequest,
    call: ShownCall,
    entry: { answering: boolean },
    signal: AbortSignal,
  ): Promise<void> {
    const withheld = whyWithheld(request);
    if (withheld) return await this.editor.say(literal(`${request.title} is in Holdpoint's inbox. ${withheld}`));
    for (let tries = 1;; tries++) {
      const reply = await this.#askEditor(request, call, signal);
      // A session/cancel that came just before the reply is handled first.
      await sleep(0);
      if (signal.aborted) return;
      if (reply === null) return await this.#leaveInInbox(request, "This editor cannot ask that.");
      if (reply === DISMISSED && this.editor.dismissal === "cancels the turn") {
        if (!request.turn_id) return await this.#leaveInInbox(request, "It was not answered here.");
        return await this.cancelTurn(request.turn_id);
      }
      const answer = reply === DISMISSED ? denial("The request was dismissed in the editor.") : reply;
      entry.answering = true;
      try {
        const after = await persistently((once) => this.backend.client.resolve(request.id, answer, once), signal);
        if (after.status !== "pending") return;
        entry.answering = false;
        return await this.editor.say(
          literal(`Your yes is counted. ${request.title} still needs ${stillNeeded(after)}.`),
        );
      } catch (error) {
        const winner = closedFirst(error);
        if (winner) {
          if (winner.status === "cancelled") return;
          return await this.editor.say(literal(`Your answer came too late. ${howClosed(winner)}: ${request.title}`));
        }
        entry.answering = false;
        if (!(error instanceof Problem && error.status === 422) || tries === LIMITS.editorAnswerTries) throw error;
        await this.editor.say(literal(`The answer was not taken: ${error.message}`));
      }
    }
  }

  /** Null if the editor has no way to ask. */
  async #askEditor(
    request: InboxRequest,
    call: ShownCall,
    signal: AbortSignal,
  ): Promise<Answer | typeof DISMISSED | null> {
    const { editor } = this;
    const card = describeCard(request);
    if (!card.actions.every(denies)) {
      return await askPermission(editor, request.title, card, call, signal)
        .catch((error) => denial(`The editor could not ask: ${oneLine(messageOf(error), 200)}`));
    }
    const answer = editor.hasForms ? await askInForm(editor, card, call, signal).catch(() => null) : null;
    if (answer || signal.aborted) return answer;
    return await askAsChoices(editor, card, call, signal).catch(() => null);
  }

  #leaveInInbox(request: InboxRequest, why: string): Promise<void> {
    const card = describeCard(request);
    const asked = card.asks === "input"
      ? [cardMarkdown(card), ...card.form.fields.map(fieldText)].filter(Boolean)
      : [literal([request.title, request.reason].filter(Boolean).join(": "))];
    const where = `It waits in Holdpoint's inbox as \`${request.id}\`. Answer it ${this.backend.inbox}`;
    const otherWay = request.turn_id ? "; or stop this turn and reply here" : "";
    return this.editor.say([...asked, `${literal(why)} ${where}${otherWay}.`].join("\n\n"));
  }
}
