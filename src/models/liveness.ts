import { isOllama, type ProviderSettings } from "../config/providers.ts";
import { LIMITS } from "../contract/mod.ts";
import { systemClock } from "../support/clock.ts";
import { ModelError } from "./model.ts";

const TAIL_CHARS = 200;

/**
 * Watches the bytes of a reply, and aborts it when it is dead. There is one deadline for the first token, and another
 * between tokens. Once the reply has begun, keep-alives put a deadline off, but not for ever: a model may think unseen
 * for minutes, and a gateway may send them for a model that has died.
 */
export class Liveness {
  readonly abort = new AbortController();
  #begun = false;
  #hadToken = false;
  #heardAt = performance.now();
  #progressAt = this.#heardAt;
  #tail = "";
  #cancelTimer = (): void => {};

  constructor(private readonly provider: ProviderSettings) {
    this.#check();
  }

  heard(text: string): void {
    this.#tail = (this.#tail + text).slice(-TAIL_CHARS);
    this.#begun ||= /^(data|event):/m.test(text);
    if (this.#begun) this.#heardAt = performance.now();
  }

  /** The bytes last heard held a token. */
  progressed(): void {
    this.#progressAt = this.#heardAt;
    if (this.#hadToken) return;
    this.#hadToken = this.#begun = true;
    this.#progressAt = this.#heardAt = performance.now();
    this.#cancelTimer();
    this.#check();
  }

  /** Whether the stream ended with Chat Completions' `[DONE]`, which the library passes over. */
  get sawDone(): boolean {
    return /^data: ?\[DONE\]\s*$/m.test(this.#tail);
  }

  end(): void {
    this.#cancelTimer();
  }

  #check(): void {
    const setting = this.#hadToken ? this.provider.idle_seconds : this.provider.first_token_seconds;
    const mostSeconds = setting * LIMITS.keepAliveFactor;
    // Ollama sends nothing until a call is whole, and no keep-alives, so its open connection has to stand for them.
    const seconds = isOllama(this.provider) ? mostSeconds : setting;
    const silenceEnds = this.#heardAt + seconds * 1000;
    const patienceEnds = this.#progressAt + mostSeconds * 1000;
    const left = Math.min(silenceEnds, patienceEnds) - performance.now();
    if (left > 0) this.#cancelTimer = systemClock.after(left, () => this.#check());
    else if (patienceEnds < silenceEnds) this.#timeOut(`The provider sent only keep-alives for ${mostSeconds} s.`);
    else if (this.#hadToken) this.#timeOut(`The model went silent for ${seconds} s in the middle of its reply.`);
    else this.#timeOut(`The model sent no token within ${seconds} s.`);
  }

  #timeOut(what: string): void {
    const setting = this.#hadToken ? "idle_seconds" : "first_token_seconds";
    const message = `${what} If it is only slow, raise the provider's ${setting} in config.toml.`;
    this.abort.abort(new ModelError(message, { type: "APITimeoutError", remedy: "retry" }));
  }
}
