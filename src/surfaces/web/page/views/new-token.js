/** @import { CreatedToken } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { account } from "../state/account.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { errorNote, Field, onSubmit, textField, useAction } from "./controls.js";

const { button, div, form, h2, option, p, section, select } = tags;

const LIFETIMES = { "30": "In 30 days", "90": "In 90 days", "365": "In a year", "": "Never" };
const OWN = { member: "member: you, in a terminal" };
const READERS = { audit: "audit: reads the audit log", metrics: "metrics: reads the metrics" };

/** @param {string} name @param {[string, (value: string) => void]} state @param {Record<string, string>} choices */
function choiceField(name, [value, setValue], choices) {
  const options = Object.entries(choices).map(([key, text]) => option({ key, value: key }, text));
  return h(Field, {
    name,
    control: (it) => select({ ...it, value, onChange: (e) => setValue(e.currentTarget.value) }, options),
  });
}

/** @param {{ onCreated: () => void }} props */
export function NewToken({ onCreated }) {
  const person = account.me?.person?.name;
  const scopes = { ...person && OWN, ...account.scope === "admin" && READERS };
  const name = useState("");
  const scope = useState(Object.keys(scopes)[0] ?? "");
  const days = useState("90");
  const [token, setToken] = useState("");
  const action = useAction();
  const create = async () => {
    const expires_at = days[0] ? new Date(Date.now() + Number(days[0]) * 86_400_000).toISOString() : null;
    const body = { name: name[0].trim(), scope: scope[0], expires_at, ...scope[0] === "member" && { person } };
    /** @type {CreatedToken} */
    const created = await api("POST", "tokens", { body });
    setToken(created.token);
    onCreated();
  };
  return section(
    "panel",
    h2(null, "A new token"),
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(create)) },
      textField("Used by", name, { required: true, placeholder: "laptop" }),
      div("pair", choiceField("Scope", scope, scopes), choiceField("Expires", days, LIFETIMES)),
      errorNote(action.error),
      div("actions", button({ "aria-disabled": action.busy }, "Make a token")),
    ),
    token &&
      [p({ role: "status" }, "It is shown this once."), h(CodeBlock, { text: `export HOLDPOINT_TOKEN=${token}` })],
  );
}
