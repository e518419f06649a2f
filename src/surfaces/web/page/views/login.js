import { h } from "preact";
import { useState } from "preact/hooks";
import { account, logIn } from "../state/account.js";
import { tags } from "../tags.js";
import { errorNote, Field, onSubmit, useAction } from "./controls.js";
import { useLoaded } from "./loaded.js";

const { a, button, code, form, h1, img, input, main } = tags;

/** @param {AbortSignal} signal @returns {Promise<string | null>} */
async function companyLoginUrl(signal) {
  return (await (await fetch("auth/methods", { signal })).json()).company_login_url;
}

export function Login() {
  const { value: company } = useLoaded(companyLoginUrl, []);
  const [token, setToken] = useState("");
  const action = useAction();
  return main(
    "login",
    form(
      { class: "panel", onSubmit: onSubmit(() => action.run(() => logIn(token.trim()))) },
      img({ src: "web/icons/app.svg", alt: "", width: 44, height: 44 }),
      h1(null, "Log in to Holdpoint"),
      company && a(
        { class: "button primary", href: `${company}?return=${encodeURIComponent(location.hash)}` },
        "Log in with your company account",
      ),
      h(Field, {
        name: "Token",
        hint: [
          "Paste a token, an invite or a pairing link. The admin token is in ",
          code(null, "~/.holdpoint/token"),
          " on the server, unless you set your own.",
        ],
        control: (link) =>
          input({
            ...link,
            type: "password",
            autocomplete: "current-password",
            required: true,
            value: token,
            onInput: (event) => setToken(event.currentTarget.value),
          }),
      }),
      errorNote(action.error || account.trouble),
      button({ class: company ? undefined : "primary", "aria-disabled": action.busy }, "Log in"),
    ),
  );
}
