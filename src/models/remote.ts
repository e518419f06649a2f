import type { JSONSchema7, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import type { Preamble, Usage } from "../contract/mod.ts";
import { Assembly } from "./assemble.ts";
import { callOptions } from "./call-options.ts";
import { thrownError } from "./errors.ts";
import type { CallModel, Exchange } from "./exchange.ts";
import { markImages } from "./image-marks.ts";
import { libraryModel } from "./libraries.ts";
import { Liveness } from "./liveness.ts";
import { ModelError, type ModelRequest, type Reply } from "./model.ts";
import { notesPart } from "./notes.ts";
import { toPrompt } from "./prompt.ts";
import { describeChanges, fitTools } from "./tool-schemas.ts";
import { withEstimates } from "./usage.ts";

type RemoteRequest = ModelRequest & Pick<Exchange, "onWindow">;

/** A provider's complaint about the reasoning or signatures that it was sent back. */
const REFUSES_REASONING = /signature|encrypted.content|reasoning(?![._]effort)|`thinking`|thinking.block/i;
/** Claude thinks only in a turn that began with its thinking, which one that another model began did not. */
const WANTS_THINKING = /expected `thinking`/i;

/** The preamble with the tools that `provider` takes. The model is told of those that it cannot have. */
function fitPreamble({ api }: ProviderSettings, preamble: Preamble): Preamble {
  const { tools, changes } = fitTools(api, preamble.tools);
  const missing = describeChanges(changes.filter(({ action }) => action === "left out"));
  if (missing.length === 0) return { ...preamble, tools };
  const note = "You cannot call these tools. Tell the user if you need one.";
  return { system: `${preamble.system}\n\n${note}\n${missing.join("\n")}`, tools };
}

function toCall(
  provider: ProviderSettings,
  id: string,
  request: ModelRequest,
  unsigned: boolean,
): LanguageModelV4CallOptions {
  const preamble = fitPreamble(provider, request.preamble);
  const tools = preamble.tools.map(({ name, description, parameters }) => (
    { type: "function" as const, name, description, inputSchema: parameters as JSONSchema7 }
  ));
  return {
    ...callOptions(provider, id, request.sessionId, unsigned),
    prompt: toPrompt({ ...request, preamble }, provider, id, unsigned),
    tools: tools.length > 0 ? tools : undefined,
  };
}

let chat: Promise<typeof import("./chat/call.ts")> | undefined;

async function connect(provider: ProviderSettings, id: string): Promise<CallModel> {
  if (provider.api !== "openai-chat") return await libraryModel(provider.api, provider, id);
  return (await (chat ??= import("./chat/call.ts"))).chatModel(provider, id);
}

/** One streamed call. With `unsigned`, no earlier reasoning or signature is sent. */
async function stream(
  provider: ProviderSettings,
  id: string,
  request: RemoteRequest,
  unsigned: boolean,
): Promise<Reply> {
  const callModel = await connect(provider, id);
  const call = toCall(provider, id, request, unsigned);
  request.signal.throwIfAborted();
  const assembly = new Assembly(request.onDelta, provider.api === "openai-chat");
  const liveness = new Liveness(provider);
  const { abort } = liveness;
  const images = markImages(call.prompt);
  const stop = (): void => abort.abort(request.signal.reason);
  request.signal.addEventListener("abort", stop);
  const usage = (): Usage => withEstimates(assembly.usage, call, assembly.received);
  try {
    await callModel(call, {
      signal: abort.signal,
      images,
      onWindow: request.onWindow,
      onText: (text) => liveness.heard(text),
      onPart: (part) => assembly.add(part) && liveness.progressed(),
    });
    return { ...assembly.reply(liveness.sawDone), usage: usage() };
  } catch (error) {
    abort.abort(error);
    if (request.signal.aborted) request.onAbandoned?.(usage());
    request.signal.throwIfAborted();
    // A request that was refused before any reply is not billed.
    throw Object.assign(thrownError(abort.signal.reason), {
      usage: assembly.received.bytes > 0 ? usage() : assembly.usage,
    });
  } finally {
    liveness.end();
    request.signal.removeEventListener("abort", stop);
  }
}

function refusesReasoning(error: unknown): error is ModelError {
  if (!(error instanceof ModelError) || !REFUSES_REASONING.test(error.message)) return false;
  return error.failure.remedy === "none" && Boolean(error.failure.mayBeHistory);
}

/**
 * One attempt at a reply. A signature holds only for the key, the tools and the history that it was made with, and only
 * the provider can tell whether it still does. If it says no, it is asked again at once without any, and the reply is
 * marked so that later requests leave out the same ones.
 */
export async function reply(provider: ProviderSettings, id: string, request: RemoteRequest): Promise<Reply> {
  let streamed = false;
  const onDelta: ModelRequest["onDelta"] = (type, text) => {
    streamed = true;
    request.onDelta(type, text);
  };
  try {
    return await stream(provider, id, { ...request, onDelta }, false);
  } catch (error) {
    if (streamed || !refusesReasoning(error)) throw error;
    const reasoning = WANTS_THINKING.test(error.message) ? undefined : provider.reasoning;
    const second = await stream({ ...provider, reasoning }, id, request, true);
    return { ...second, parts: [...second.parts, notesPart({ fresh_start: true })] };
  }
}
