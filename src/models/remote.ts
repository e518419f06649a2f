import type { JSONSchema7 } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import { systemClock } from "../support/clock.ts";
import { Assembly } from "./assemble.ts";
import { connect, optionsFor } from "./connect.ts";
import { thrownError } from "./errors.ts";
import { ModelError, type ModelRequest, type Reply } from "./model.ts";
import { toPrompt } from "./prompt.ts";

/** Aborts when the model is silent for too long: one deadline for its first token, another between tokens. */
class SilenceTimeout {
  readonly abort = new AbortController();
  #heardAt: number | null = null;
  #cancelTimer: () => void;

  constructor(private readonly provider: ProviderSettings) {
    const seconds = provider.first_token_seconds;
    this.#cancelTimer = systemClock.after(
      seconds * 1000,
      () => this.#timeOut(`The model sent no token within ${seconds} s.`),
    );
  }

  heard(): void {
    const first = this.#heardAt === null;
    this.#heardAt = performance.now();
    if (!first) return;
    this.#cancelTimer();
    this.#check();
  }

  end(): void {
    this.#cancelTimer();
  }

  #check(): void {
    const seconds = this.provider.idle_seconds;
    const left = this.#heardAt! + seconds * 1000 - performance.now();
    if (left > 0) this.#cancelTimer = systemClock.after(left, () => this.#check());
    else this.#timeOut(`The model went silent for ${seconds} s in the middle of its reply.`);
  }

  #timeOut(message: string): void {
    this.abort.abort(new ModelError(message, { type: "APITimeoutError", remedy: "retry" }));
  }
}

/** One streamed call to a provider. */
export async function reply(provider: ProviderSettings, id: string, request: ModelRequest): Promise<Reply> {
  const model = await connect(provider, id);
  const prompt = toPrompt(request, provider);
  const tools = request.preamble.tools.map(({ name, description, parameters }) => (
    { type: "function" as const, name, description, inputSchema: parameters as JSONSchema7 }
  ));
  request.signal.throwIfAborted();
  const silence = new SilenceTimeout(provider);
  const stop = (): void => silence.abort.abort(request.signal.reason);
  request.signal.addEventListener("abort", stop);
  try {
    const { stream } = await model.doStream({
      prompt,
      tools: tools.length > 0 ? tools : undefined,
      providerOptions: optionsFor(provider, request.sessionId),
      maxOutputTokens: provider.max_output_tokens,
      reasoning: provider.reasoning,
      abortSignal: silence.abort.signal,
    });
    const assembly = new Assembly(request.onDelta);
    const reader = stream.getReader();
    for (let next; !(next = await reader.read()).done;) {
      if (assembly.add(next.value)) silence.heard();
    }
    return assembly.reply();
  } catch (error) {
    silence.abort.abort(error);
    request.signal.throwIfAborted();
    throw thrownError(silence.abort.signal.reason);
  } finally {
    silence.end();
    request.signal.removeEventListener("abort", stop);
  }
}
