/**
 * Calls under way, by id. V8 keeps the values in a Map's outgrown storage alive until a full garbage collection,
 * so in a plain Map every call that had ended would be copied to the old generation. Here a removal lets go of it.
 */
export class Table<T extends object> {
  readonly #slots = new Map<number, { value: T | undefined }>();

  get size(): number {
    return this.#slots.size;
  }

  get(id: number): T | undefined {
    return this.#slots.get(id)?.value;
  }

  set(id: number, value: T): void {
    this.#slots.set(id, { value });
  }

  delete(id: number): void {
    const slot = this.#slots.get(id);
    if (slot) slot.value = undefined;
    this.#slots.delete(id);
  }

  /** Empties it, and gives what it held, oldest first. */
  takeAll(): T[] {
    const values = [...this.#slots.values()].flatMap(({ value }) => value ?? []);
    this.#slots.clear();
    return values;
  }
}
