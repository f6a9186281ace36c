// Counts what a set of seeds did, to show what they covered.

export class Tally {
  readonly #groups = new Map<string, Map<string, number>>();

  add(group: string, name: string): void {
    const counts = this.#groups.get(group) ?? new Map<string, number>();
    this.#groups.set(group, counts.set(name, (counts.get(name) ?? 0) + 1));
  }

  count(group: string, name: string): number {
    return this.#groups.get(group)?.get(name) ?? 0;
  }

  total(group: string): number {
    return [...(this.#groups.get(group)?.values() ?? [])].reduce((sum, count) => sum + count, 0);
  }

  toString(): string {
    const sorted = <Value>(map: Map<string, Value>) => [...map].sort(([a], [b]) => a.localeCompare(b));
    return sorted(this.#groups)
      .flatMap(([group, counts]) => [
        `${group}: ${this.total(group)}`,
        ...sorted(counts).map(([name, count]) => `${String(count).padStart(8)}  ${name}`),
      ])
      .join("\n");
  }
}
