import assert from 'node:assert/strict';
import {test} from 'node:test';
import {CHECK, CHECK_TO_END, CHECK_TO_WRITE, createRun, LOOP_FRAMES, WRITE} from './fixtures.ts';

test('getState is correct after seeks across cached states', () => {
  const numbers = Array.from({length: 350}, (_, index) => index);
  const run = createRun(numbers.map((number) => ({changes: {log: {append: [number]}}})));
  for (const index of [350, 1, 100, 101, 99, 200, 0, 350])
    assert.deepEqual(run.getState(index).log, numbers.slice(0, index));
});

test('a frame with a base skips the frames of its subgraph', () => {
  const run = createRun([
    {changes: {log: {append: ['inner']}}},
    {changes: {log: {append: ['outer']}}, base: 0},
  ]);
  assert.deepEqual(run.getState(2).log, ['outer']);
});

test('getHistory counts the visits of a frame but not its edges', () => {
  const {visitCounts, takenEdges} = createRun(LOOP_FRAMES).getHistory(4);
  assert.deepEqual([visitCounts.get(WRITE), visitCounts.get(CHECK)], [2, 2]);
  assert.deepEqual([takenEdges.has(CHECK_TO_WRITE), takenEdges.has(CHECK_TO_END)], [true, false]);
});

test('a truncated run has no ending', () => {
  assert.equal(createRun(LOOP_FRAMES).getEndingKind(4), 'finished');
  assert.equal(createRun(LOOP_FRAMES, {truncated: true}).getEndingKind(4), null);
});

test('findFrameIndex distinguishes a step from the edits after it', () => {
  const run = createRun([{}, {step: 1, edit: 1}, {step: 2, group: 2, edit: 1}, {step: 2}]);
  assert.equal(run.findFrameIndex({step: 1, edit: 0}), 1);
  assert.equal(run.findFrameIndex({step: 1, edit: 1}), 2);
  assert.equal(run.findFrameIndex({step: 2, edit: 0}), 4);
});
