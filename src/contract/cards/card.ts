import type { Actor, Answer, Arguments } from "../request.ts";

/**
 * What a person is shown of a request, and how they can answer it. Any string in it may come from a model or a tool,
 * so each surface escapes all of them.
 */
export interface Card {
  /** The sort of request, as in "Approval needed". */
  heading: string;
  /** Set for a command that no sandbox will hold. Its card must not look like the others. */
  unconfined?: boolean;
  /** One sentence on what is asked. The heading and the body say as much, so a surface may leave it out. */
  summary: Span[];
  /** What is asked, in the asker's own words. Nothing else on the card says it, so every surface shows it first. */
  title?: string;
  body: Block[];
  facts: Fact[];
  /** A decision is a yes or a no, with an optional reason. Input is what the person enters in the form. */
  asks: "decision" | "input";
  /** Ready answers, for a surface that has only keys or buttons. It asks the form's fields if none of them allows. */
  actions: Action[];
  /** The answer as something to fill in. A surface that can lay this out needs no actions. */
  form: Form;
  /** Set if it offers no yes, to say why. */
  withheld?: string;
  /** The call whose arguments may be replaced by an answer's `arguments`. */
  editable?: { tool: string; arguments: Arguments };
  /** Set if every yes holds for the rest of the session, so that there is no scope to choose. */
  alwaysForSession?: boolean;
}

/** Prose, or code that must be shown exactly. */
export type Span = string | { code: string };

export interface Fact {
  label: string;
  text: string;
  /** Set if it is part of what a yes agrees to. A surface that is short of room may cut only the others. */
  essential?: boolean;
  /** Set if it says who asks, or for whom. A surface may put those first. */
  ofAsker?: boolean;
}

export type Block = TextBlock | ListBlock | CommandBlock | CallBlock | AttachmentsBlock;

export interface TextBlock {
  type: "text";
  text: string;
  /**
   * An alert must stand out from all else on the card. Verbatim text keeps every character and space. A surface that
   * cannot render Markdown without hiding any of it shows its source, verbatim.
   */
  style: "plain" | "warning" | "alert" | "verbatim" | "markdown";
}

/** The things that a yes gives access to. `format` lets a surface shorten a name in the usual way. */
export interface ListBlock {
  type: "list";
  items: { name: string; format?: "path" | "site"; note?: string }[];
}

/** A shell command, which is always shown in full. */
export interface CommandBlock {
  type: "command";
  command: string;
  cwd: string;
  otherArguments: Arguments;
}

export interface CallBlock {
  type: "call";
  tool: string;
  /** Without those that the diff shows. */
  arguments: Arguments;
  /** The real path of the file that the call is about. */
  path?: string;
  /** A unified diff, which may be of several files. `readDiff` sorts it. */
  diff?: string;
}

/** Files that a person should see before a yes. A surface that cannot show them says where to. */
export interface AttachmentsBlock {
  type: "attachments";
  files: CardFile[];
}

export interface CardFile {
  id: string;
  name: string;
  bytes: number;
  /** Its type and size, in words. */
  note: string;
  shownAs: "text" | "image" | null;
  /** Where the API gives it. */
  path: string;
}

export interface Action {
  /** Editors get this as the id of an option, so it must not change. */
  id: string;
  label: string;
  /** The keys that choose it in a terminal. The first is shown, followed by `keyLabel`. */
  keys: [string, ...string[]];
  keyLabel: string;
  answer: Answer;
}

export interface Form {
  /** For a surface that shows the form apart from the rest of the card. */
  prompt: string;
  fields: Field[];
  submitLabel: string;
  denyLabel: string;
  /** Set if each field's id is a name that the asker chose, by which a script may give its value. */
  named?: boolean;
  /** The answer that submitting sends. It checks nothing: the server says what is wrong with an answer. */
  answer(values: Values): Answer;
}

export type Field = ChoiceField | TextField | FlagField;

/** By field id. Text is a string, a flag is a boolean, and a choice is a string or, with `multi`, a list. */
export type Values = Record<string, Value>;
export type Value = string | string[] | boolean;

export interface ChoiceField {
  type: "choice";
  id: string;
  label: string;
  /** A short name for the field. */
  header: string | null;
  /** `value` is the asker's own name for an option, which a script may give in place of the label. */
  options: { label: string; description: string | null; value?: string }[];
  multi: boolean;
  /** Whether the person may type an answer of their own. */
  allowText: boolean;
  /** Whether a person may say that none of the options applies, which is an empty list. */
  allowNone?: boolean;
  /** The labels that are chosen at first. */
  initial?: string[];
  required: boolean;
}

/** One line of text. A number is a text field too, which the form's `answer` converts. */
export interface TextField {
  type: "text";
  id: string;
  label: string;
  description?: string;
  /** The description for a surface whose own control shows how a value of that format is written. */
  briefDescription?: string;
  initial: string;
  format?: "path" | "number" | "integer" | "email" | "uri" | "date" | "date-time";
  required: boolean;
  /** What to tell a person who leaves a required field empty. */
  whenEmpty?: string;
}

export interface FlagField {
  type: "flag";
  id: string;
  label: string;
  description: string;
  /** Null if the asker proposes neither. The value is then empty text until the person says which. */
  initial: boolean | null;
  required?: boolean;
}

/** How a request was closed. */
export type Outcome = (Unanswered | Answered) & {
  /** Set if that ended an earlier yes. A clause, as in "the yes of ann was not used". */
  voided?: string;
};

interface Unanswered {
  result: "expired" | "cancelled" | "withdrawn";
}

interface Answered {
  result: "allowed" | "denied" | "answered";
  /** The result with what qualifies it, in lower case, as in "allowed for the session". */
  phrase: string;
  /** Where several people allowed it, its name lists them all. */
  by: Actor;
  surface: string | null;
  /** The answers to the questions or the form, or else the reason that was given. May be empty. */
  said: string;
}
