import { SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { LIMITS } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import { Notifier } from "../../support/notifier.ts";
import type { RawResult } from "./client.ts";

/** What a call has come to for now: a reply, or a request that the server waits to have answered. */
export type Progress = { reply: RawResult } | { request: unknown; call: OpenCall };

export interface CallOptions {
  signal: AbortSignal;
  onProgress?(report: ProgressReport): void;
}

export interface ProgressReport {
  progress: number;
  total?: number;
  message?: string;
}

/** The other calls on the same connection. A server's request does not say which call it is about. */
export interface Siblings {
  areOpen(): boolean;
  areAsking(): boolean;
}

interface Question {
  request: unknown;
  answer(answer: FormAnswer): void;
}

/**
 * A `tools/call` that has been sent. Before MCP 2026-07-28 a server asks for input while the call stays open, so this
 * can outlast the step that made it. Its time limit runs only during `next`, and so not while a person is asked.
 */
export class OpenCall {
  readonly id = crypto.randomUUID();
  readonly #abort = new AbortController();
  readonly #changed = new Notifier();
  readonly #questions: Question[] = [];
  readonly #reply: Promise<RawResult>;
  #ended = false;
  #remainingMs: number;

  #onProgress: CallOptions["onProgress"];

  constructor(
    send: (options: Required<CallOptions>) => Promise<RawResult>,
    seconds: number,
    private readonly siblings: Siblings,
  ) {
    this.#remainingMs = seconds * 1000;
    this.#reply = send({ signal: this.#abort.signal, onProgress: (report) => this.#onProgress?.(report) });
    void this.#reply.catch(() => {}).then(() => {
      this.#ended = true;
      if (!siblings.areOpen()) this.#dismissQuestions();
      this.#changed.notify();
    });
  }

  get ended(): boolean {
    return this.#ended;
  }

  get isAsking(): boolean {
    return this.#questions.length > 0;
  }

  /** Takes a request from the server, and resolves to its answer. */
  ask(request: unknown): Promise<FormAnswer> {
    return new Promise((answer) => {
      if (this.#ended || this.#questions.length >= LIMITS.mcpInputRounds) return answer({ action: "cancel" });
      this.#questions.push({ request, answer });
      this.#changed.notify();
    });
  }

  /** Answers the request that `next` last gave. */
  answer(answer: FormAnswer): void {
    this.#questions.shift()?.answer(answer);
  }

  async next({ signal, onProgress }: CallOptions): Promise<Progress> {
    this.#onProgress = onProgress;
    const abandon = (): void => this.abandon(signal.reason);
    if (signal.aborted) abandon();
    signal.addEventListener("abort", abandon);
    let deadline = performance.now() + this.#remainingMs;
    try {
      while (!this.#ended && this.#questions.length === 0 && performance.now() < deadline) {
        await this.#changed.wait(this.#changed.version, deadline - performance.now());
        if (this.siblings.areAsking()) deadline = performance.now() + this.#remainingMs;
      }
      this.#remainingMs = deadline - performance.now();
      if (this.#questions[0]) return { request: this.#questions[0].request, call: this };
      if (!this.#ended) this.abandon(new SdkError(SdkErrorCode.RequestTimeout, "timed out"));
      return { reply: await this.#reply };
    } finally {
      signal.removeEventListener("abort", abandon);
    }
  }

  /** Tells the server that neither an answer nor its result is wanted. */
  abandon(reason: unknown = "The call was cancelled."): void {
    this.#dismissQuestions();
    this.#abort.abort(reason);
  }

  #dismissQuestions(): void {
    for (const question of this.#questions.splice(0)) question.answer({ action: "cancel" });
  }
}
