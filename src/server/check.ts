/** One line of `holdpoint doctor`. */
export interface Check {
  name: string;
  ok: boolean;
  /** What was found, and how to mend it if it does not work. */
  detail: string;
}
