// deno-lint-ignore-file no-explicit-any
import { sseData } from "../../support/fake-model.ts";
import { demand, onlyFields, sign, type StrictApi } from "./rules.ts";

const FINISH = { length: "MAX_TOKENS", refusal: "SAFETY", error: "MALFORMED_RESPONSE" };

export function googleEvents(ending: object, ...parts: object[]) {
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, cachedContentTokenCount: 60 };
  return [
    { candidates: [{ content: { role: "model", parts } }] },
    { candidates: [{ content: { role: "model", parts: [] }, ...ending }], usageMetadata },
  ];
}

/** Google's reference for `generateContent` and `FunctionDeclaration`, and its "Thought signatures". */
export const google: StrictApi = {
  api: "google",
  check(body, model) {
    onlyFields(body, "contents systemInstruction tools toolConfig generationConfig", "body");
    const declared = body.tools?.[0].functionDeclarations ?? [];
    demand(declared.length <= 512, "At most 512 function declarations can be specified");
    for (const { name, parametersJsonSchema } of declared) {
      demand(
        /^[A-Za-z_][\w.-]{0,63}$/.test(name) && parametersJsonSchema.type === "object",
        `Invalid function ${name}`,
      );
    }
    const turnStart = body.contents.findLastIndex(({ role, parts }: any) =>
      role === "user" && !parts[0].functionResponse
    );
    let open: string[] = [];
    for (const [at, { role, parts }] of body.contents.entries()) {
      demand(role === (at % 2 ? "model" : "user") && parts.length > 0, `contents[${at}]: wrong role, or no parts`);
      const answered = parts.flatMap(({ functionResponse }: any) => functionResponse?.name ?? []);
      demand(`${answered}` === `${open}`, "The function response parts must match the function call parts");
      const calls = parts.filter(({ functionCall }: any) => functionCall);
      open = calls.map(({ functionCall }: any) => functionCall.name);
      demand(at < turnStart || !calls[0] || calls[0].thoughtSignature, "Function call is missing a thought_signature");
      for (const { thoughtSignature } of parts) {
        const valid = [undefined, sign(model), "skip_thought_signature_validator"].includes(thoughtSignature);
        demand(valid, "Corrupted thought signature");
      }
    }
    demand(body.contents.at(-1).role === "user", "A request must end with a user turn");
  },
  stream({ reasoning, text, calls = [], finish }, _, model) {
    const parts = [
      ...reasoning ? [{ text: reasoning, thought: true }] : [],
      ...text ? [{ text }] : [],
      ...calls.map(({ name, arguments: args }, at) => (
        { functionCall: { name, args }, ...at === 0 && { thoughtSignature: sign(model) } }
      )),
    ];
    return googleEvents({ finishReason: FINISH[finish] ?? "STOP" }, ...parts).map(sseData).join("");
  },
};
