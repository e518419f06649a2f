/** @import { InboxRequest, Page, Session } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Card } from "../cards/card.js";
import { api, messageOf } from "../state/api.js";
import { inbox, learn } from "../state/inbox.js";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";
import { errorNote } from "./controls.js";

const { div, h1, header, p } = tags;

const LATEST = 50;

/** A thread of outside requests, newest first. The session's stream keeps it up to date. @param {{ session: Session }} props */
export function Thread({ session: { id, title } }) {
  const [trouble, setTrouble] = useState("");
  useEffect(() => {
    /** @type {Promise<Page<InboxRequest>>} */
    const latest = api("GET", `inbox?session_id=${id}&status=all&order=desc&limit=${LATEST}`);
    latest.then(({ items }) => items.forEach(learn), (error) => setTrouble(messageOf(error)));
  }, []);

  const requests = [...inbox.requests.values()].filter(({ session_id }) => session_id === id)
    .sort((a, b) => b.created_at.localeCompare(a.created_at)).slice(0, LATEST);
  return [
    header(
      "bar",
      div("lines", h1(null, visibleProse(title ?? "Thread")), p("facts", "Requests from outside, newest first")),
    ),
    div(
      "scroller",
      div(
        "column",
        errorNote(trouble),
        requests.map((request) => h(Card, { key: request.id, request, inInbox: false })),
      ),
    ),
  ];
}
