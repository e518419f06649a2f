import * as acp from "@agentclientprotocol/sdk";
import { VERSION } from "../../../contract/version.ts";
import type { Backend } from "../backend.ts";
import { explained, failure } from "../errors.ts";
import { promptOf } from "../inputs.ts";
import type { OpenSession } from "../open-session.ts";
import { Sessions } from "../sessions.ts";
import { patchOf } from "../settings.ts";
import { configOptions, editorV1 } from "./editor.ts";

const INITIALIZED: acp.InitializeResponse = {
  protocolVersion: 1,
  agentInfo: { name: "holdpoint", title: "Holdpoint", version: VERSION },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true },
    sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
  },
  authMethods: [],
};

function opened({ settings }: OpenSession): acp.LoadSessionResponse {
  const [{ currentValue, options }] = settings;
  const availableModes = options.map(({ value, ...mode }) => ({ id: value, ...mode }));
  return { modes: { currentModeId: currentValue, availableModes }, configOptions: configOptions(settings) };
}

/** Version 1, in which the reply to a prompt is the end of its turn. */
export function agentV1(backend: Backend): acp.AgentApp {
  let sessions: Sessions;
  let can: acp.ClientCapabilities = {};
  return acp.agent({ name: "holdpoint" })
    .onConnect(({ client, signal }) => {
      sessions = new Sessions(backend, (id) => editorV1(client, can, id), signal);
    })
    .onRequest("initialize", ({ params }) => {
      can = params.clientCapabilities ?? {};
      return INITIALIZED;
    })
    .onRequest(
      "session/new",
      explained(async ({ params }) => {
        const [sessionId, session] = await sessions.create(params);
        return { sessionId, ...opened(session) };
      }),
    )
    .onRequest("session/load", explained(async ({ params }) => opened(await sessions.resume(params, true))))
    .onRequest("session/resume", explained(async ({ params }) => opened(await sessions.resume(params, false))))
    .onRequest("session/list", explained(({ params }) => sessions.list(params)))
    .onRequest("session/close", explained(({ params }) => sessions.close(params.sessionId)))
    .onRequest("session/delete", explained(({ params }) => sessions.delete(params.sessionId)))
    .onRequest(
      "session/set_mode",
      explained(async ({ params }) => {
        await sessions.get(params.sessionId).update(patchOf("mode", params.modeId));
        return {};
      }),
    )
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
        if (command) return await command.then(() => ({ stopReason: "end_turn" as const }));
        const submitted = await session.submit(prompt);
        const stop = await session.unlessWithdrawn(submitted, submitted.turn.ended, signal);
        if (stop.stopReason === "error") throw failure(stop.error.message, stop.error.code);
        return stop;
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.cancel(params.sessionId));
}
