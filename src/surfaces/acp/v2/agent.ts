import * as acp from "@agentclientprotocol/sdk/experimental/v2";
import { VERSION } from "../../../contract/version.ts";
import { sha256 } from "../../../support/ids.ts";
import type { Backend } from "../backend.ts";
import { explained, failure, invalidParams } from "../errors.ts";
import { promptOf } from "../inputs.ts";
import { Sessions } from "../sessions.ts";
import { patchOf } from "../settings.ts";
import { configOptions, editorV2 } from "./editor.ts";

const INITIALIZED: acp.InitializeResponse = {
  protocolVersion: 2,
  info: { name: "holdpoint", title: "Holdpoint", version: VERSION },
  capabilities: { session: { prompt: { image: {}, embeddedContext: {} }, mcp: { stdio: {}, http: {} }, delete: {} } },
};

/** Version 2, in which the reply to a prompt says that it joined the history, and state updates tell the rest. */
export function agentV2(backend: Backend): acp.AgentApp {
  let sessions: Sessions;
  let can: acp.ClientCapabilities = {};
  return acp.agent({ name: "holdpoint" })
    .onConnect(({ client, signal }) => {
      sessions = new Sessions(backend, (id) => editorV2(client, can, id), signal);
    })
    .onRequest("initialize", ({ params }) => {
      can = params.capabilities ?? {};
      return INITIALIZED;
    })
    .onRequest(
      "session/new",
      explained(async ({ params }) => {
        const [sessionId, { settings }] = await sessions.create(params);
        return { sessionId, configOptions: configOptions(settings) };
      }),
    )
    .onRequest(
      "session/resume",
      explained(async ({ params }) => {
        const { replayFrom } = params;
        if (replayFrom && replayFrom.type !== "start") throw invalidParams('replayFrom must be of the type "start".');
        const { settings } = await sessions.resume(params, Boolean(replayFrom));
        return { configOptions: configOptions(settings) };
      }),
    )
    .onRequest("session/list", explained(({ params }) => sessions.list(params)))
    .onRequest("session/close", explained(({ params }) => sessions.close(params.sessionId)))
    .onRequest("session/delete", explained(({ params }) => sessions.delete(params.sessionId)))
    .onRequest(
      "session/set_config_option",
      explained(async ({ params }) => {
        const session = sessions.get(params.sessionId);
        await session.update(patchOf(params.configId, params.value));
        return { configOptions: configOptions(session.settings) };
      }),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params, signal }) => {
        const session = sessions.get(params.sessionId);
        const prompt = promptOf(params.prompt);
        const command = session.command(prompt);
        if (command) return { messageId: await command };
        // A key may be any text, and a header may not.
        const key = params.idempotencyKey ? sha256(JSON.stringify(params.idempotencyKey)) : undefined;
        const submitted = await session.submit(prompt, key);
        const { turn, steeringId } = submitted;
        if (steeringId) {
          await Promise.race([turn.steering(steeringId).promise, turn.ended]);
          return { messageId: steeringId };
        }
        if (await session.unlessWithdrawn(submitted, turn.started, signal)) return { messageId: turn.id };
        const stop = await turn.ended;
        if (stop.stopReason === "error") throw failure(stop.error.message, stop.error.code);
        throw acp.RequestError.requestCancelled();
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.cancel(params.sessionId));
}
