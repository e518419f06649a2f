// Built from src/ by `deno task build`. Do not edit.
/** `holdpoint/ai-sdk`: a session as the backend of the AI SDK's `useChat`. It imports only types from `ai`. */
import type { ChatStatus, ChatTransport, UIMessage, UIMessageChunk } from "ai";
import { type TokenSource } from "./ai-sdk-token.js";
import { type HoldpointMessage } from "./ai-sdk-turns.js";
export { Problem } from "../contract/problem-error.js";
export { allAnswered } from "./ai-sdk-input.js";
export type { CallMetadata, HoldpointMessage, TurnMetadata } from "./ai-sdk-turns.js";
export interface HoldpointTransportOptions {
    url: string;
    token: TokenSource;
    sessionId: string;
}
/** What `watch` needs of `useChat`'s result. */
export interface WatchedChat {
    status: ChatStatus;
    messages: UIMessage[];
    resumeStream(): Promise<void>;
}
type SendOptions = Parameters<ChatTransport<UIMessage>["sendMessages"]>[0];
/**
 * It keeps nothing of the chat, so a component may make a new one at each render. `stop()` only stops listening,
 * because React also calls it when the component unmounts; `cancel` ends the turn.
 */
export declare class HoldpointTransport<M extends UIMessage = HoldpointMessage> implements ChatTransport<M> {
    #private;
    readonly resumeStreamIsReplay = true;
    constructor({ url, token, sessionId }: HoldpointTransportOptions);
    sendMessages({ trigger, messageId, messages, abortSignal }: SendOptions): Promise<ReadableStream<UIMessageChunk>>;
    /** Gives the latest turn even if it has ended, since it may have ended after the chat was loaded. */
    reconnectToStream({ abortSignal }?: {
        abortSignal?: AbortSignal;
    }): Promise<ReadableStream<UIMessageChunk> | null>;
    /** The whole conversation, for `useChat`'s `messages`. */
    history(): Promise<M[]>;
    /** Cancels the turn that is running or waiting, and those queued behind it. */
    cancel(): Promise<void>;
    /**
     * `useChat` has no stream while it waits for its user. This resumes it when a request closes meanwhile: in another
     * tab, by staff, or by expiring. It gives the function that stops watching, as `useEffect` wants.
     */
    watch({ status, messages, resumeStream }: WatchedChat): () => void;
}
