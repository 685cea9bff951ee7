// The entries of the current view, filtered and grouped, with the position in them.

import type {Entry} from './api.ts';

export function identifyEntry(entry: Entry): string {
  return `${entry.student}/${entry.level}/${entry.exercise}`;
}

export class EntryList {
  visible: Entry[] = [];
  index = 0;
  #entries = new Map<string, Entry>();
  #groupSizes = new Map<string, number>();

  get current(): Entry | undefined {
    return this.visible[this.index];
  }

  load(entries: Entry[]): void {
    this.#entries = new Map(entries.map((entry) => [identifyEntry(entry), entry]));
  }

  /** Grouped, it shows one wrong answer for each behavior, the most common first. */
  arrange(isGrouped: boolean, isIncluded: (entry: Entry) => boolean, selected?: Entry): void {
    const entries = [...this.#entries.values()];
    const groups = Map.groupBy(
      isGrouped ? entries.filter((entry) => entry.group) : [],
      (entry) => entry.group,
    );
    this.#groupSizes = new Map([...groups].map(([group, members]) => [group, members.length]));
    this.visible = isGrouped
      ? [...groups.values()]
          .sort((a, b) => b.length - a.length)
          .flatMap((members) => members.find(isIncluded) ?? [])
      : entries.filter(isIncluded);
    const id = selected && identifyEntry(selected);
    let index = this.visible.findIndex((entry) => identifyEntry(entry) === id);
    if (index < 0) index = this.visible.findIndex((entry) => entry.is_pending);
    this.index = Math.max(index, 0);
  }

  /** Returns 0 unless the list is grouped. */
  getGroupSize(entry: Entry): number {
    return this.#groupSizes.get(entry.group) ?? 0;
  }

  update(changed: Entry): void {
    const entry = this.#entries.get(identifyEntry(changed));
    const {score, status, is_pending} = changed;
    if (entry) Object.assign(entry, {score, status, is_pending});
  }

  /** The next pending entry, wrapping around, or -1 if no other is pending. */
  findNextPending(): number {
    const after = this.visible.findIndex((entry, i) => i > this.index && entry.is_pending);
    if (after >= 0) return after;
    return this.visible.findIndex((entry, i) => i < this.index && entry.is_pending);
  }
}
