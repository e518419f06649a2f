/** @import { ComponentChildren } from "preact" */
import { useEffect, useState } from "preact/hooks";
import { api, isStatus, listAll } from "../state/api.js";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";
import { errorNote, timeAgo, useAction } from "./controls.js";

const { button, li, p, small, span, ul } = tags;

/**
 * A list of the API's whose items can be deleted: grants, or tokens.
 * @template {{ id: string, created_at: string }} T
 * @param {string} path
 * @param {(item: T) => string} describe
 * @param {string} whenEmpty
 * @returns {{ list: ComponentChildren, reload: () => Promise<void> }}
 */
export function useRevocable(path, describe, whenEmpty) {
  const [items, setItems] = useState(/** @type {T[] | null} */ (null));
  const action = useAction();
  const reload = async () => setItems(await listAll(path));
  useEffect(() => void action.run(reload), []);

  const revoke = async (/** @type {T} */ { id }) => {
    await api("DELETE", `${path}/${id}`).catch((error) => {
      if (!isStatus(error, 404)) throw error;
    });
    await reload();
  };
  const row = (/** @type {T} */ item) =>
    li(
      { key: item.id },
      span("lines", span("plain", visible(describe(item))), small(null, timeAgo(item.created_at))),
      button({ "aria-label": `Revoke: ${describe(item)}`, onClick: () => action.run(() => revoke(item)) }, "Revoke"),
    );
  const list = [items?.length === 0 ? p("hint", whenEmpty) : ul("rows", items?.map(row)), errorNote(action.error)];
  return { list, reload };
}
