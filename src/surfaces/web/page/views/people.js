/** @import { Invite, Person } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useRef, useState } from "preact/hooks";
import { api, listAll } from "../state/api.js";
import { refreshMs } from "../state/tabs.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { visible } from "../text/visible.js";
import { ChatLink } from "./chat-link.js";
import { Dialog, errorNote, Field, onSubmit, textField, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { useLoaded } from "./loaded.js";

const { button, div, form, h1, h2, header, li, p, section, small, span, textarea, ul } = tags;

/** @param {string} text @param {RegExp} separator */
const listOf = (text, separator) => text.split(separator).map((it) => it.trim()).filter(Boolean);

/** @param {string} name */
async function loginLink(name) {
  /** @type {Invite} */
  const { code, link } = await api("POST", `people/${name}/invite`);
  return link ?? `${location.origin}${location.pathname}#token=${code}`;
}

/** @param {{ person: Person | null, onChanged: () => void, onClose: () => void }} props A null person is a new one. */
function PersonDialog({ person: given, onChanged, onClose }) {
  const [person, setPerson] = useState(given);
  const [link, setLink] = useState("");
  const name = useState("");
  const groups = useState(person?.groups.join(", ") ?? "");
  const [folders, setFolders] = useState(person?.folders.join("\n") ?? "");
  const email = useState(person?.email ?? "");
  const slack = useState(person?.slack ?? "");
  const telegram = useState(person?.telegram ?? "");
  const ntfy = useState(person?.ntfy_topic ?? "");
  const action = useAction();

  /** @type {Record<string, unknown>} */
  const typed = {
    groups: listOf(groups[0], /,/),
    folders: listOf(folders, /\n/),
    email: email[0].trim() || null,
    slack: slack[0].trim() || null,
    telegram: telegram[0].trim() || null,
    ntfy_topic: ntfy[0].trim() || null,
  };
  const before = useRef(typed).current;

  const save = async () => {
    const spaced = listOf(groups[0], /,/).find((group) => /\s/.test(group));
    if (spaced) {
      const joined = spaced.replace(/\s+/g, "-");
      throw new Error(`A group's name cannot have a space. Write “${joined}”, or put commas between several groups.`);
    }
    if (person) {
      // Only what was changed here, so that a change made elsewhere meanwhile is not undone.
      const body = Object.fromEntries(
        Object.entries(typed).filter(([field, value]) => JSON.stringify(value) !== JSON.stringify(before[field])),
      );
      await api("PATCH", `people/${person.name}`, { body });
      onChanged();
      return onClose();
    }
    /** @type {Person} */
    const added = await api("POST", "people", { body: { ...typed, name: name[0].trim() } });
    setPerson(added);
    onChanged();
    setLink(await loginLink(added.name));
  };
  const remove = async () => {
    await api("DELETE", `people/${person?.name}`);
    onChanged();
    onClose();
  };

  const question = `Remove ${person?.name}? Their tokens are revoked, and their sessions remain.`;
  const title = person?.name ?? "Add a person";
  if (link) {
    return h(
      Dialog,
      { title, onClose },
      p(null, `Send ${title} this link, which logs them in once, within seven days. It replaces any unused one.`),
      h(CodeBlock, { text: link }),
      p("hint", "Its address is public_url, or else this page's."),
    );
  }
  return h(
    Dialog,
    { title, onClose },
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(save)) },
      !person && textField("Name", name, { required: true, hint: "Letters, digits, dots, - and _." }),
      textField("Email", email, { hint: "A company login with this address is this person." }),
      textField("Groups", groups, { hint: "With commas between them. A request can be sent to a group." }),
      h(Field, {
        name: "Folders",
        hint: "One full path on the server to a line. Their sessions can work only there.",
        control: (it) =>
          textarea({ ...it, spellcheck: false, value: folders, onInput: (e) => setFolders(e.currentTarget.value) }),
      }),
      div("pair", textField("Slack user id", slack), textField("Telegram user id", telegram)),
      person && h(ChatLink, { name: person.name }),
      textField("ntfy topic", ntfy),
      errorNote(action.error),
      div(
        "actions",
        button({ class: "primary", "aria-disabled": action.busy }, person ? "Save" : "Add"),
        person && [
          button(
            { type: "button", onClick: () => action.run(() => loginLink(person.name).then(setLink)) },
            "New login link",
          ),
          destructiveButton({ action, work: remove, question, class: "quiet danger end" }, "Remove"),
        ],
      ),
    ),
  );
}

/** A group exists while somebody is in it. @param {Person[]} people */
function groupsOf(people) {
  const names = [...new Set(people.flatMap(({ groups }) => groups))].sort();
  const row = (/** @type {string} */ group) => {
    const members = people.filter(({ groups }) => groups.includes(group)).map(({ name }) => name);
    return li({ key: group }, span("lines", span(null, group), small("plain", members.join(", "))));
  };
  return names.length > 0 && section("panel", h2(null, "Groups"), ul("rows", names.map(row)));
}

export function People() {
  /** @type {(signal: AbortSignal) => Promise<Person[]>} */
  const load = (signal) => listAll("people", signal);
  const { value: people, error, reload } = useLoaded(load, [], refreshMs);
  const [editing, setEditing] = useState(/** @type {{ person: Person | null } | null} */ (null));

  const row = (/** @type {Person} */ person) => {
    const { name, email, groups, folders } = person;
    const facts = [email, groups.length > 0 && `In ${groups.join(", ")}`, folders.join(", ") || "No folder"];
    return li(
      { key: name },
      span("lines", span(null, name), small("plain", visible(facts.filter(Boolean).join(" · ")))),
      button({ "aria-label": `Edit ${name}`, onClick: () => setEditing({ person }) }, "Edit"),
    );
  };
  return [
    header("bar", h1(null, "People")),
    div(
      "scroller",
      div(
        "column",
        errorNote(error),
        section(
          "panel",
          h2(null, "Who can log in"),
          p("hint", "Each person has their own sessions and inbox. If you work alone, you need none."),
          ul("rows", people?.map(row)),
          div("actions", button({ class: "primary", onClick: () => setEditing({ person: null }) }, "Add a person")),
        ),
        people && groupsOf(people),
      ),
    ),
    editing && h(PersonDialog, { ...editing, onChanged: reload, onClose: () => setEditing(null) }),
  ];
}
