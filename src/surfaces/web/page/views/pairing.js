/** @import { CreatedToken } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { encode } from "uqr";
import { account } from "../state/account.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { errorNote, Field, onSubmit, textField, useAction } from "./controls.js";

const { button, div, form, h2, input, p, path, section, svg } = tags;

/** @param {string} text */
function qrCode(text) {
  const { size, data } = encode(text, { ecc: "M", border: 4 });
  const d = data.flatMap((row, y) => row.map((dark, x) => dark ? `M${x} ${y}h1v1h-1z` : "")).join("");
  return svg({ class: "qr", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "QR code" }, path({ d }));
}

/** @param {string} typed */
function parseAddress(typed) {
  const address = URL.parse(/^\w+:\/\//.test(typed.trim()) ? typed.trim() : `https://${typed.trim()}`);
  // A browser takes even spaces for part of a host's name, and escapes them.
  return address && /^https?:$/.test(address.protocol) && /^[\w.:[\]-]+$/.test(address.host) ? address : null;
}

/** @param {URL | null} address */
function advice(address) {
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(address?.hostname ?? "")) {
    return "A phone cannot reach this address. Put the server behind an HTTPS proxy or tunnel, and enter that address.";
  }
  return address?.protocol === "http:"
    ? "Over plain HTTP the token can be read on the way, and there are no notifications."
    : "Where the phone reaches this server.";
}

/** @param {{ onPaired: () => void }} props */
export function Pairing({ onPaired }) {
  const name = useState("phone");
  const typed = useState(location.origin + location.pathname);
  const [link, setLink] = useState("");
  const action = useAction();
  const address = parseAddress(typed[0]);

  // An admin's phone with no person gets everybody's requests.
  const person = account.me?.person?.name;
  const pair = async () => {
    if (!name[0].trim()) throw new Error("Give the phone a name.");
    if (!address) throw new Error("The address must be like https://agents.example.com.");
    /** @type {CreatedToken} */
    const { token } = await api("POST", "tokens", { body: { name: name[0].trim(), scope: "inbox", person } });
    setLink(`${address.origin}${address.pathname.replace(/\/?$/, "/")}#token=${token}`);
    onPaired();
  };

  return section(
    "panel",
    h2(null, "Pair a phone"),
    p("hint", "A paired phone can see and answer requests. It cannot read conversations, send prompts or edit a call."),
    link
      ? div(
        "stack",
        qrCode(link),
        h(Field, {
          name: "Pairing link",
          hint: "Scan the code with the phone's camera. It is shown this once, and works until you revoke its token.",
          control: (it) =>
            input({ ...it, readOnly: true, value: link, onFocus: (event) => event.currentTarget.select() }),
        }),
        div("actions", button({ onClick: () => setLink("") }, "Done")),
      )
      : form(
        { class: "stack", onSubmit: onSubmit(() => action.run(pair)) },
        textField("Name", name, { required: true, hint: "Its answers are recorded under this name." }),
        textField("Address", typed, { required: true, hint: advice(address) }),
        div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Show QR code")),
      ),
    errorNote(action.error),
  );
}
