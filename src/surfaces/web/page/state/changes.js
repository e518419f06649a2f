/** The state is plain objects. Whoever changes one says so here, and the page is drawn again from the top. */

/** A burst of events is drawn once. */
const GATHER_MS = 16;

let draw = () => {};
let due = false;

/** @param {() => void} listener */
export function onChange(listener) {
  draw = listener;
}

export function changed() {
  if (due) return;
  due = true;
  setTimeout(() => {
    due = false;
    draw();
  }, GATHER_MS);
}

/** For what is being typed: a field that was drawn later with an older value would lose keys. */
export function changedByTyping() {
  draw();
}
