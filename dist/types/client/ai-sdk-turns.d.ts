// Built from src/ by `deno task build`. Do not edit.
/** A session's events as the AI SDK's messages: a turn is one user message, and one assistant message with its id. */
import type { UIMessage } from "ai";
import type { Frame, InboxRequest, TurnStatus } from "../contract/mod.js";
export interface TurnMetadata {
    status: TurnStatus;
    /** Why the turn failed, or why its reply was cut off or refused. */
    notice: string | null;
}
export type HoldpointMessage = UIMessage<TurnMetadata>;
export type Part = HoldpointMessage["parts"][number];
/** The `toolMetadata` of a call. Both fields are set while a request holds it, and neither at other times. */
export interface CallMetadata {
    waitingFor?: "user" | "staff";
    request?: Pick<InboxRequest, "id" | "kind" | "title" | "detail">;
}
/** What the events so far say of one turn. */
export declare class ChatTurn {
    #private;
    readonly id: string;
    prompt: string;
    constructor(id: string);
    get pending(): InboxRequest[];
    get metadata(): TurnMetadata;
    get parts(): Part[];
    setRequest(request: InboxRequest): void;
    apply(event: Frame): void;
}
export declare function isUnfinished(metadata: TurnMetadata | undefined): boolean;
/** Adds a frame to `turns`, which are by id and in order. A turn whose beginning was not read is left out. */
export declare function applyFrame(turns: Map<string, ChatTurn>, frame: Frame): void;
