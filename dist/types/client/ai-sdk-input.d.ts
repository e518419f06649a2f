// Built from src/ by `deno task build`. Do not edit.
/** All that is taken from the chat's messages: a new prompt, and answers to requests. */
import type { UIMessage } from "ai";
import type { Answer, NewPrompt } from "../contract/mod.js";
import type { CallMetadata } from "./ai-sdk-turns.js";
export declare function promptOf({ parts }: UIMessage): NewPrompt;
/** What the chat shows as holding its calls. */
export declare function holdsIn(messages: UIMessage[]): CallMetadata[];
/** The answers that the server has yet to confirm, each with its request's id. */
export declare function answersIn(messages: UIMessage[]): [string, Answer][];
/**
 * For `sendAutomaticallyWhen`: whether the user has answered every approval, question and form that waits for them.
 * They are sent together, since an answer that is given while another is on its way would be overwritten.
 */
export declare function allAnswered({ messages }: {
    messages: UIMessage[];
}): boolean;
