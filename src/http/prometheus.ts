/** Metrics in Prometheus's text format. */

export type Labels = Record<string, string>;

function labelText(labels: Labels): string {
  return Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(",");
}

function line(name: string, labels: string, value: number): string {
  return `${name}${labels && `{${labels}}`} ${value}\n`;
}

function heading(name: string, type: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

export function gauge(name: string, help: string, values: number | [Labels, number][]): string {
  const series: [Labels, number][] = typeof values === "number" ? [[{}, values]] : values;
  return heading(name, "gauge", help) + series.map(([labels, value]) => line(name, labelText(labels), value)).join("");
}

export class Counter {
  readonly #series = new Map<string, number>();

  /** The `known` series are shown from the start, since a rate misses the step with which a series appears. */
  constructor(private readonly name: string, private readonly help: string, known: Labels[] = [{}]) {
    for (const labels of known) this.#series.set(labelText(labels), 0);
  }

  add(labels: Labels = {}): void {
    const key = labelText(labels);
    this.#series.set(key, (this.#series.get(key) ?? 0) + 1);
  }

  text(): string {
    const lines = [...this.#series].map(([labels, value]) => line(this.name, labels, value));
    return heading(this.name, "counter", this.help) + lines.join("");
  }
}

export class Histogram {
  readonly #series = new Map<string, { sum: number; counts: number[] }>();
  readonly #bounds: number[];

  constructor(private readonly name: string, private readonly help: string, bounds: number[]) {
    this.#bounds = [...bounds, Infinity];
  }

  observe(value: number, labels?: Labels): void {
    const key = labels ? labelText(labels) : "";
    let series = this.#series.get(key);
    if (!series) this.#series.set(key, series = { sum: 0, counts: this.#bounds.map(() => 0) });
    series.sum += value;
    series.counts[this.#bounds.findIndex((bound) => value <= bound)]!++;
  }

  text(): string {
    let text = heading(this.name, "histogram", this.help);
    for (const [labels, { sum, counts }] of this.#series) {
      let total = 0;
      for (const [at, bound] of this.#bounds.entries()) {
        const le = `le="${bound === Infinity ? "+Inf" : bound}"`;
        text += line(`${this.name}_bucket`, labels ? `${labels},${le}` : le, total += counts[at]!);
      }
      text += line(`${this.name}_sum`, labels, sum) + line(`${this.name}_count`, labels, total);
    }
    return text;
  }
}
