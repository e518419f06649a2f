import { isDeepStrictEqual } from "node:util";
import type { Description } from "./describe.ts";
import { MAY_BECOME_NULL } from "./exceptions.ts";
import { choicesOf, type Detailed, fieldsOf, LOWER_LIMITS, merged, type Shape, UPPER_LIMITS } from "./shape.ts";

/** An input must take all that it took. A reply must give all that it gave, in the same types. */
type Direction = "input" | "reply";

const show = JSON.stringify;

/** The field with one possible value that tells an object from the others in a union, such as an event's type. */
function tagOf(shape: Detailed) {
  for (const [field, it] of Object.entries(shape.fields ?? {})) {
    const values = (it as Detailed).enum;
    if (values?.length === 1) return { field, value: values[0] };
  }
}

class Comparison {
  constructor(readonly released: Description, readonly today: Description, readonly direction: Direction) {}

  shapes(where: string, was: Shape, is: Shape | undefined): string[] {
    if (is === undefined) return [`${where} is gone`];
    const before = choicesOf(was, this.released.shared);
    const after = choicesOf(is, this.today.shared);
    const faults = before.flatMap((choice) => this.#choice(choice.name as string ?? where, choice, after));
    if (this.direction === "input") return faults;
    const excused = Object.hasOwn(MAY_BECOME_NULL, where.replace(/\(\w+\)/g, ""));
    const unexpected = after.filter((choice) => !before.some((old) => this.#fits(old.type, choice.type)))
      .filter(({ type }) => !(excused && type === "null"));
    return [...faults, ...unexpected.map(({ type }) => `${where} may be ${type}, which it never was`)];
  }

  #fits(was: string, is: string) {
    const [narrow, wide] = this.direction === "input" ? [was, is] : [is, was];
    return narrow === wide || wide === "any" || (narrow === "integer" && wide === "number");
  }

  /** The faults of whichever of today's choices is nearest to `was`. */
  #choice(where: string, was: Detailed, after: Detailed[]): string[] {
    if (this.direction === "reply" && was.type === "null") return [];
    let candidates = after.filter(({ type }) => this.#fits(was.type, type));
    if (candidates.length === 0) return [`${where} cannot be ${was.type}`];
    const tag = tagOf(was);
    if (tag) {
      where = `${where}(${tag.value})`;
      candidates = candidates.filter((it) =>
        choicesOf(fieldsOf(it).get(tag.field)?.shape ?? [], this.today.shared)
          .some((choice) => choice.enum?.includes(tag.value) ?? true)
      );
      if (candidates.length === 0) return [`${where} is gone`];
    }
    if (candidates.length > 1) candidates.push(merged(candidates));
    return candidates.map((is) => this.#details(where, was, is)).sort((a, b) => a.length - b.length)[0];
  }

  #details(where: string, was: Detailed, is: Detailed): string[] {
    if (is.type === "any") return [];
    const lost = is.enum ? was.enum?.filter((value) => !is.enum!.includes(value)) ?? [] : [];
    const faults = [
      ...lost.map((value) => `${where} has lost the value ${show(value)}`),
      ...this.#fields(where, was, is),
    ];
    for (const part of ["items", "values"] as const) {
      if (was[part] || is[part]) faults.push(...this.shapes(`${where}[]`, was[part] ?? "any", is[part] ?? "any"));
    }
    if (this.direction === "input") faults.push(...narrowings(was, is).map((fault) => `${where} ${fault}`));
    else if (was.format && was.format !== is.format) faults.push(`${where} has lost the format ${was.format}`);
    return faults;
  }

  #fields(where: string, was: Detailed, is: Detailed): string[] {
    const [before, after] = [fieldsOf(was), fieldsOf(is)];
    const faults = [...before].flatMap(([name, { shape }]) =>
      this.shapes(`${where}.${name}`, shape, after.get(name)?.shape)
    );
    for (const [name, { optional }] of after) {
      const wasRequired = before.get(name)?.optional === false;
      if (this.direction === "input" && !optional && !wasRequired) faults.push(`${where}.${name} has become required`);
      if (this.direction === "reply" && optional && wasRequired) faults.push(`${where}.${name} may be absent`);
    }
    return faults;
  }
}

function narrowings(was: Detailed, is: Detailed): string[] {
  const limit = (shape: Detailed, key: string, none: number) => shape[key] as number ?? none;
  const changed = [
    ...LOWER_LIMITS.filter((key) => limit(is, key, -Infinity) > limit(was, key, -Infinity)),
    ...UPPER_LIMITS.filter((key) => limit(is, key, Infinity) < limit(was, key, Infinity)),
    ...["pattern", "format"].filter((key) => is[key] && is[key] !== was[key]),
    ..."default" in was && !isDeepStrictEqual(was.default, is.default) ? ["default"] : [],
    ...is.enum && !was.enum ? ["enum"] : [],
  ];
  const faults = changed.map((key) => `has the ${key} ${show(is[key]) ?? "none"}, and had ${show(was[key]) ?? "none"}`);
  return is.closed && !was.closed ? [...faults, "refuses unknown fields, which it took"] : faults;
}

/** A tool takes null for any optional argument without its schema saying so, which tests/tools/arguments holds it to. */
function withoutNulls(shape: Shape): Shape {
  return JSON.parse(show(shape), (_, value) => Array.isArray(value) ? value.filter((it) => it !== "null") : value);
}

/** Each way in which `today` would break a program written against `released`. Additions break nothing. */
export function breaks(released: Description, today: Description): string[] {
  const input = new Comparison(released, today, "input");
  const reply = new Comparison(released, today, "reply");
  const faults: string[] = [];
  for (const [route, was] of Object.entries(released.routes)) {
    const is = today.routes[route];
    if (!is) {
      faults.push(`${route} is gone`);
      continue;
    }
    for (const key of ["status", "access", "idempotent", "operation"] as const) {
      if (was[key] && was[key] !== is[key]) faults.push(`${route} has ${key} ${is[key]}, and had ${was[key]}`);
    }
    faults.push(
      ...(was.produces ?? []).filter((type) => !is.produces?.includes(type)).map((type) => `${route} gives no ${type}`),
      ...input.shapes(`${route} query`, was.query ?? "object", is.query ?? "object"),
      ...was.body ? input.shapes(`${route} body`, was.body, is.body) : [],
      ...was.reply ? reply.shapes(`${route} reply`, was.reply, is.reply) : [],
    );
  }
  faults.push(...reply.shapes("a refusal", released.refusal, today.refusal));
  faults.push(...input.shapes("config.toml", released.config, today.config));
  for (const [tool, was] of Object.entries(released.tools)) {
    faults.push(...input.shapes(`the tool ${tool}`, withoutNulls(was), today.tools[tool]));
  }
  for (const [topic, facts] of Object.entries(released.facts)) {
    faults.push(
      ...facts.filter((fact) => !today.facts[topic]?.includes(fact)).map((fact) => `${topic}: ${fact} is gone`),
    );
  }
  return [...new Set(faults)];
}
