// Helpers for arrays and JSON values.

import type {Json, JsonObject} from './trace.ts';

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Ignores inherited properties, since a state can have a key such as "constructor". */
export function getOwn<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function getField(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) ? getOwn(value, key) : undefined;
}

export function getItem<T>(items: readonly T[], index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`Index ${index} is not in 0..${items.length - 1}.`);
  return item;
}

export function deduplicate<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function findIndices<T>(items: readonly T[], predicate: (item: T) => boolean): number[] {
  return items.flatMap((item, index) => (predicate(item) ? [index] : []));
}
