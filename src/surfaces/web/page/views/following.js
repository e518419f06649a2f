import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { holdMovedCards } from "../cards/settling.js";
import { changed } from "../state/changes.js";
import { tags } from "../tags.js";

/** Within this distance of the end, the reader is taken to be following along. */
const NEAR_END_PX = 60;
const ABOVE_CARD_PX = 12;

/**
 * Keeps the end in view as the content grows, unless the reader has scrolled away from it. It stops at the first card
 * that waits, so that none is passed unseen.
 * @param {number} sends How many prompts have been sent from here. Each brings the reader back to the end.
 */
export function useFollowing(sends) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const state = useRef({ following: true, top: 0, cardId: "" }).current;
  const [isAway, setAway] = useState(false);

  const noteScroll = (/** @type {HTMLElement} */ { scrollHeight, scrollTop, clientHeight }) => {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) state.following = true;
    else if (scrollTop < state.top) state.following = false;
    state.top = scrollTop;
  };
  // A scroll's event comes with the next frame. A redraw before that must not take the reader back to the end.
  if (ref.current && ref.current.scrollTop < state.top) noteScroll(ref.current);

  const follow = () => {
    const scroller = ref.current;
    const card = /** @type {HTMLElement | null | undefined} */ (scroller?.querySelector(".card:not(.closed)"));
    // The reader may be part of the way through a card that has been shown.
    if (!state.following || card?.id === state.cardId) return;
    state.cardId = card?.id ?? "";
    scroller?.scrollTo(0, card ? card.offsetTop - ABOVE_CARD_PX : scroller.scrollHeight);
    state.top = scroller?.scrollTop ?? 0;
    holdMovedCards();
  };
  const resume = () => {
    Object.assign(state, { following: true, cardId: "" });
    changed();
  };
  const jump = () => {
    state.following = true;
    ref.current?.scrollTo(0, ref.current.scrollHeight);
    state.top = ref.current?.scrollTop ?? 0;
    holdMovedCards();
  };
  useLayoutEffect(jump, [sends]);
  useLayoutEffect(follow);
  useLayoutEffect(() => {
    const scroller = /** @type {HTMLElement} */ (ref.current);
    scroller.onscroll = () => {
      noteScroll(scroller);
      setAway(!state.following);
    };
    // What is unfolded should stay where it is, and an image has no height until it has loaded.
    scroller.onclick = ({ target }) => {
      if (target instanceof Element && target.closest("summary")) state.following = false;
    };
    scroller.addEventListener("load", follow, true);
    const resizes = new ResizeObserver(follow);
    resizes.observe(scroller);
    return () => resizes.disconnect();
  }, []);

  const jumpButton = isAway && tags.div("jump", tags.button({ onClick: jump }, "Jump to latest"));
  return { ref, state, resume, jumpButton };
}
