import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { duration } from "../text/format.js";

/** @param {{ until: string }} props */
function TimeLeft({ until }) {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return duration((Date.parse(until) - Date.now()) / 1000);
}

/** The time that is left, which counts down by itself. @param {string} until */
export const countdown = (until) => h(TimeLeft, { until });
