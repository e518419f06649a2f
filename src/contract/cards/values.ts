import { isDecimal } from "./numbers.ts";

/** Text that is empty, has spaces at an end, or looks like a value of another type or like quoted text. */
const MISTAKABLE = /^(?:true|false|null|)$|^["[{]|^[ \t]|[ \t]$/;

/** An argument's value as text. A string has quotes only where it could otherwise be taken for something else. */
export function valueText(value: unknown): string {
  if (typeof value !== "string") return JSON.stringify(value);
  return MISTAKABLE.test(value) || isDecimal(value) ? `"${value}"` : value;
}

/** An argument's name, with quotes unless it is plain words. */
export function nameText(name: string): string {
  return /^[^\s"]+(?: [^\s"]+)*$/.test(name) ? name : `"${name}"`;
}
