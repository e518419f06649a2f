/** Metrics in Prometheus's text format. `prom-client` would add 130 ms and 8.5 MB to every start. */

export type Labels = Record<string, string>;

function labelText(labels: Labels): string {
  return Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(",");
}

function line(name: string, labels: string, value: number): string {
  return labels ? `${name}{${labels}} ${value}\n` : `${name} ${value}\n`;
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

  /** The `known` series start at 0, because Prometheus's `rate` misses the increment that creates a series. */
  constructor(private readonly name: string, private readonly help: string, known: Labels[] = [{}]) {
    for (const labels of known) this.#series.set(labelText(labels), 0);
  }

  add(labels: Labels = {}, amount = 1): void {
    const key = labelText(labels);
    this.#series.set(key, (this.#series.get(key) ?? 0) + amount);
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
    if (!series) {
      series = { sum: 0, counts: this.#bounds.map(() => 0) };
      this.#series.set(key, series);
    }
    series.sum += value;
    const bucket = this.#bounds.findIndex((bound) => value <= bound);
    series.counts[bucket]!++;
  }

  text(): string {
    let text = heading(this.name, "histogram", this.help);
    for (const [labels, { sum, counts }] of this.#series) {
      let total = 0;
      for (const [bucket, bound] of this.#bounds.entries()) {
        total += counts[bucket]!;
        const le = `le="${bound === Infinity ? "+Inf" : bound}"`;
        text += line(`${this.name}_bucket`, labels ? `${labels},${le}` : le, total);
      }
      text += line(`${this.name}_sum`, labels, sum) + line(`${this.name}_count`, labels, total);
    }
    return text;
  }
}
