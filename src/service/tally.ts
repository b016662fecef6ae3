/** How much is held in all, and by each caller that has a name. */
export class Tally {
  readonly #byName = new Map<string, number>();
  total = 0;

  of(name: string | undefined): number {
    return name === undefined ? 0 : (this.#byName.get(name) ?? 0);
  }

  add(name: string | undefined, amount: number): void {
    this.total += amount;
    if (name !== undefined) this.#byName.set(name, this.of(name) + amount);
  }
}
