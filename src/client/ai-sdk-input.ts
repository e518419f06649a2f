/** All that is taken from the chat's messages: a new prompt, and answers to requests. */
import type { FileUIPart, ToolUIPart, UIMessage } from "ai";
import type { Answer, Image, NewPrompt } from "../contract/mod.ts";
import type { CallMetadata } from "./ai-sdk-turns.ts";

function imageOf({ url, filename }: FileUIPart): Image {
  const [prefix, media_type] = /^data:(image\/[\w+.-]+);base64,/.exec(url) ?? [];
  if (!prefix) throw new Error(`${filename ?? "The file"} cannot be sent. A prompt takes only images, as data URLs.`);
  return { media_type: media_type as Image["media_type"], data: url.slice(prefix.length) };
}

export function promptOf({ parts }: UIMessage): NewPrompt {
  const images = parts.filter((part) => part.type === "file").map(imageOf);
  const prompt = parts.filter((part) => part.type === "text").map(({ text }) => text).join("\n");
  return images.length > 0 ? { prompt, images } : { prompt };
}

function toolParts(messages: UIMessage[]): ToolUIPart[] {
  return messages.flatMap(({ parts }) => parts).filter((part): part is ToolUIPart => part.type.startsWith("tool-"));
}

/** What the chat shows as holding its calls. */
export function holdsIn(messages: UIMessage[]): CallMetadata[] {
  return toolParts(messages).map((part): CallMetadata => part.toolMetadata ?? {}).filter(({ request }) => request);
}

/** The answers that the server has yet to confirm, each with its request's id. */
export function answersIn(messages: UIMessage[]): [string, Answer][] {
  return toolParts(messages).flatMap((part): [string, Answer][] => {
    if (part.state === "approval-responded") {
      const { id, approved, reason } = part.approval;
      return [[id, { decision: approved ? "allow" : "deny", reason }]];
    }
    const { request }: CallMetadata = part.toolMetadata ?? {};
    if (part.state !== "output-available" || !request || request.kind === "approval") return [];
    const { output } = part;
    return [[request.id, typeof output === "string" || Array.isArray(output) ? { answer: output } : output as Answer]];
  });
}

/**
 * For `sendAutomaticallyWhen`: whether the user has answered every approval, question and form that waits for them.
 * They are sent together, since an answer that is given while another is on its way would be overwritten.
 */
export function allAnswered({ messages }: { messages: UIMessage[] }): boolean {
  const answered = answersIn(messages).map(([id]) => id);
  const asked = holdsIn(messages).filter(({ waitingFor }) => waitingFor === "user");
  return answered.length > 0 && asked.every(({ request }) => answered.includes(request!.id));
}
