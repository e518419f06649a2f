/** @import { PolicyAnswer } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { visible, visibleProse } from "../text/visible.js";
import { errorNote, Field, onSubmit, textField, useAction } from "./controls.js";
import { whoMustAllow } from "./policy-rules.js";

const { button, code, div, form, option, p, select, strong } = tags;

const ORIGINS = { agent: "A session", outside: "A script or program", gateway: "The MCP gateway" };

/** @param {string} text */
function parsedArguments(text) {
  try {
    const parsed = JSON.parse(text.trim() || "{}");
    if (parsed && typeof parsed === "object" && !Array.isArray(parsed)) return parsed;
  } catch {
    // The advice is the same as for JSON of another kind.
  }
  throw new Error('The arguments must be a JSON object, such as {"amount": 50}.');
}

/** @param {PolicyAnswer} answer @param {string} origin */
function drawAnswer({ decision, to, quorum, rule, reason }, origin) {
  const asked = to.length > 0 ? whoMustAllow(to, quorum) : rule ? "A person decides" : "No rule decides it";
  const unruled = origin === "agent"
    ? "The session's mode, grants or own rules may let it run, or refuse it. Otherwise a person is asked."
    : `A person is asked.${origin === "outside" ? " An allow rule holds here only with outside = true." : ""}`;
  return div(
    `policy-answer ${decision}`,
    strong(null, visibleProse({ allow: "It runs without asking", deny: "It is refused", ask: asked }[decision])),
    rule && p(null, "Rule: ", code("exact", visible(rule))),
    reason && p(null, visibleProse(reason)),
    decision === "ask" && !rule && p(null, unruled),
  );
}

/** @param {{ hash: string }} props That of the policy in force. */
export function TryCall({ hash }) {
  const [tool, command, args, person] = [useState(""), useState(""), useState(""), useState("")];
  const [origin, setOrigin] = useState("agent");
  const [tried, setTried] = useState(/** @type {{ question: string, answer: PolicyAnswer } | null} */ (null));
  const action = useAction();
  // An answer is shown only beside the call and the policy that it is for.
  const question = JSON.stringify([hash, origin, tool[0], command[0], args[0], person[0]]);
  const check = async () => {
    if (tool[0].includes("(")) throw new Error("Give only the tool's name, such as run_shell, and the command apart.");
    const body = {
      tool: tool[0].trim(),
      arguments: parsedArguments(args[0]),
      origin,
      ...command[0].trim() && { detail: { command: command[0] } },
      ...person[0].trim() && { person: person[0].trim() },
    };
    setTried({ question, answer: await api("POST", "policy/check", { body }) });
  };
  const origins = Object.entries(ORIGINS).map(([value, name]) => option({ value }, name));
  return [
    p("hint", "See what the rules would say. Nothing runs, and nobody is asked."),
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(check)) },
      div(
        "pair",
        textField("Tool", tool, { required: true, placeholder: "run_shell" }),
        textField("Command, if it has one", command, { placeholder: "git push" }),
      ),
      textField("Arguments, as JSON", args, { placeholder: '{"amount": 50} or {"path": ".env"}' }),
      div(
        "pair",
        h(Field, {
          name: "Comes from",
          control: (link) =>
            select({ ...link, value: origin, onChange: (event) => setOrigin(event.currentTarget.value) }, origins),
        }),
        textField("Person who asks, if any", person),
      ),
      errorNote(action.error),
      div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Try it")),
      div({ role: "status" }, tried?.question === question && drawAnswer(tried.answer, origin)),
    ),
  ];
}
