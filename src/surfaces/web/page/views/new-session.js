/** @import { ApprovalMode, Session } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { account, refreshServer } from "../state/account.js";
import { api, randomId } from "../state/api.js";
import { draft, forgetDrafts } from "../state/drafts.js";
import { Outgoing } from "../state/prompts.js";
import { refreshSessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { firstLine, MODES } from "../text/format.js";
import { errorNote, Field, onSubmit, textField, useAction } from "./controls.js";
import { modelSetup, providersSetUp } from "./models.js";

const { button, div, form, h1, header, option, select, textarea } = tags;

/** @param {[ApprovalMode, (mode: ApprovalMode) => void]} state */
export function modeField([value, setValue]) {
  const sandbox = account.server?.sandbox;
  const unconfined = value === "sandboxed" && sandbox?.active === false &&
    ` Here there is no sandbox (${sandbox.reason}), so commands wait too.`;
  return h(Field, {
    name: "Mode",
    hint: [MODES[value]?.[1], unconfined],
    control: (link) =>
      select(
        { ...link, value, onChange: (event) => setValue(/** @type {ApprovalMode} */ (event.currentTarget.value)) },
        Object.entries(MODES).map(([value, [name]]) => option({ value }, name)),
      ),
  });
}

/** @param {[string, (model: string) => void]} state */
export function modelField(state) {
  const ready = providersSetUp();
  const providers = ready.length > 0 ? `Providers that are set up: ${ready.join(", ")}.` : "No provider is set up yet.";
  return textField("Model", state, {
    placeholder: "provider/model",
    hint: `${providers} The model “demo” plays a short script and needs no key.`,
  });
}

export function NewSession() {
  const { server } = account;
  const [task, setTask] = draft("new", "task", "");
  const workspace = draft("new", "workspace", server?.workspace ?? "");
  const model = draft("new", "model", server?.model ?? "demo");
  const mode = draft("new", "mode", server?.approval_mode ?? "ask");
  const body = {
    title: firstLine(task, 80) || null,
    workspace: workspace[0].trim() || null,
    model: model[0].trim(),
    approval_mode: mode[0],
  };
  const key = useMemo(randomId, [JSON.stringify(body)]);
  const action = useAction();

  // If this fails, the page says that the connection is lost.
  useEffect(() => void refreshServer().catch(() => {}), []);

  const create = async () => {
    if (!body.model) throw new Error("Name a model, or “demo”.");
    // A server that was started with a script gives it only to a session that names no model.
    const scripted = body.model === "scripted" && (await refreshServer()).model === "scripted";
    /** @type {Session} */
    const { id } = await api("POST", "sessions", {
      body: scripted ? { ...body, model: null } : body,
      headers: { "Idempotency-Key": key },
    });
    // If the task cannot be sent, it waits in the session's own box with the reason.
    const outgoing = Outgoing.of(id);
    outgoing.text = task;
    outgoing.send();
    forgetDrafts("new");
    refreshSessions();
    location.hash = `#/sessions/${id}`;
  };

  return [
    header("bar", h1(null, "New session")),
    div(
      "scroller",
      form(
        { class: "column", onSubmit: onSubmit(() => action.run(create)) },
        !server?.model && modelSetup(),
        h(Field, {
          name: "Task",
          control: (link) =>
            textarea({
              ...link,
              class: "tall",
              placeholder: "What should the agent do? You can also say so later.",
              value: task,
              onInput: (event) => setTask(event.currentTarget.value),
            }),
        }),
        textField("Workspace", workspace, { hint: "The folder on the server that the agent works in." }),
        modelField(model),
        modeField(mode),
        errorNote(action.error),
        div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Create session")),
      ),
    ),
  ];
}
