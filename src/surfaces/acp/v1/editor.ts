import type * as acp from "@agentclientprotocol/sdk";
import type { ShownCall } from "../calls.ts";
import type { Editor } from "../editor.ts";
import { literal } from "../markdown.ts";
import type { Setting } from "../settings.ts";

export function configOptions(settings: Setting[]): acp.SessionConfigOption[] {
  return settings.map((setting) => ({ id: setting.category, ...setting }));
}

function toolCall({ fields, status, change, texts }: ShownCall): acp.ToolCall {
  const diffs = change?.pieces.map(({ before, after }): acp.ToolCallContent => (
    { type: "diff", path: change.path, oldText: change.created ? null : before, newText: after }
  ));
  const notes = texts.map((text): acp.ToolCallContent => ({ type: "content", content: { type: "text", text } }));
  return { ...fields, status: status === "cancelled" ? "failed" : status, content: [...diffs ?? [], ...notes] };
}

export function editorV1(client: acp.AgentContext, can: acp.ClientCapabilities, sessionId: string): Editor {
  // A write fails only when the connection has ended, which stops everything anyway.
  const send = (update: acp.SessionUpdate): Promise<void> =>
    client.notify("session/update", { sessionId, update }).catch(() => {});
  // Editors that know nothing of message ids run all chunks together, hence the blank lines.
  const say = (text: string, messageId: string = crypto.randomUUID()): Promise<void> => {
    const content = { type: "text", text: `\n\n${text}\n\n` } as const;
    return send({ sessionUpdate: "agent_message_chunk", messageId, content });
  };
  const chunk: Editor["chunk"] = (kind, messageId, text) =>
    send({ sessionUpdate: `agent_${kind}_chunk`, messageId, content: { type: "text", text } });
  const nothing = (): Promise<void> => Promise.resolve();

  return {
    hasForms: Boolean(can.elicitation?.form),
    dismissal: "cancels the turn",

    async prompt(messageId, text, images, own) {
      if (own) return;
      if (text) await send({ sessionUpdate: "user_message_chunk", messageId, content: { type: "text", text } });
      for (const { media_type: mimeType, data } of images) {
        await send({ sessionUpdate: "user_message_chunk", messageId, content: { type: "image", mimeType, data } });
      }
    },
    chunk,
    whole: chunk,
    // Version 1 cannot take text back.
    discard: () => say("*(This reply was cut off, and the model will not see it.)*"),
    call: (call, isNew) =>
      send({ ...isNew ? { sessionUpdate: "tool_call" } : { sessionUpdate: "tool_call_update" }, ...toolCall(call) }),
    state: nothing,
    replayed: nothing,
    commands: (availableCommands) => send({ sessionUpdate: "available_commands_update", availableCommands }),
    title: (title) => send({ sessionUpdate: "session_info_update", title }),
    async settings(settings) {
      await send({ sessionUpdate: "current_mode_update", currentModeId: settings[0]!.currentValue });
      await send({ sessionUpdate: "config_option_update", configOptions: configOptions(settings) });
    },
    notice: (severity, title) =>
      can.session?.notices ? send({ sessionUpdate: "notice", severity, title }) : say(literal(title)),
    say,

    choose({ description, call, options }, cancellationSignal) {
      const params = { sessionId, toolCall: toolCall({ ...call, texts: description ? [description] : [] }), options };
      return client.request("session/request_permission", params, { cancellationSignal, stopWaitingOnCancel: true });
    },
    fill({ message, toolCallId, ...schema }, cancellationSignal) {
      const params = {
        mode: "form",
        sessionId,
        toolCallId,
        message,
        requestedSchema: { type: "object", ...schema },
      } as const;
      return client.request("elicitation/create", params, { cancellationSignal, stopWaitingOnCancel: true });
    },
  };
}
