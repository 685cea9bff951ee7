import {isObject} from './collections.ts';
import type {Changes, Json, JsonObject} from './trace.ts';

/**
 * Returns the state after `changes`. Only containers in `copies` are mutated, and each new copy is
 * added to it, so a replay that shares one set copies a long list only once.
 */
export function applyChanges(
  state: Json | undefined,
  changes: Changes,
  copies = new Set<Json>(),
): JsonObject {
  const result: JsonObject =
    isObject(state) && copies.has(state)
      ? state
      : Object.assign(Object.create(null), isObject(state) ? state : {});
  copies.add(result);
  for (const [key, {set, append, fields, drop}] of Object.entries(changes)) {
    const previous = result[key];
    if (set !== undefined) result[key] = set;
    else if (fields) result[key] = applyChanges(previous, fields, copies);
    else if (drop) delete result[key];
    else if (typeof previous === 'string' && typeof append === 'string')
      result[key] = previous + append;
    else if (Array.isArray(previous) && Array.isArray(append)) {
      const items = copies.has(previous) ? previous : [...previous];
      copies.add(items);
      items.push(...append);
      result[key] = items;
    }
  }
  return result;
}

export function getChangedKeys(changes: Changes): string[] {
  return Object.keys(changes).filter((key) => key !== '$type');
}
