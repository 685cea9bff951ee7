import assert from 'node:assert/strict';
import {test} from 'node:test';
import {applyChanges} from '../../../../tutor/view/player/client/changes.ts';

test('each kind of change applies without mutating the input', () => {
  const state = {count: 1, log: ['a'], text: 'ab', order: {size: 1, note: ''}, old: 0};
  const original = structuredClone(state);
  const result = applyChanges(state, {
    count: {set: null},
    log: {append: ['b']},
    text: {append: 'c'},
    order: {fields: {size: {set: 2}}},
    old: {drop: true},
  });
  const expected = {count: null, log: ['a', 'b'], text: 'abc', order: {size: 2, note: ''}};
  assert.deepEqual(structuredClone(result), expected);
  assert.deepEqual(state, original);
});

test('a key named __proto__ is an ordinary field', () => {
  const result = applyChanges({}, JSON.parse('{"__proto__": {"set": {"a": 1}}}'));
  assert.deepEqual(Object.entries(result), [['__proto__', {a: 1}]]);
});
