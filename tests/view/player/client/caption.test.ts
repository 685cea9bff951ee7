import assert from 'node:assert/strict';
import {test} from 'node:test';
import {describeFrame} from '../../../../tutor/view/player/client/caption.ts';
import type {Run} from '../../../../tutor/view/player/client/run.ts';
import {createRun, END, getPlainText, LOOP_FRAMES, START, WRITE, WRITE_FRAME} from './fixtures.ts';

function getCaption(run: Run, index: number, hideRoute = false): string {
  return getPlainText(describeFrame(run, index, hideRoute)).trim();
}

test('a caption names the chosen and the rejected target, unless the route is hidden', () => {
  const run = createRun(LOOP_FRAMES);
  assert.equal(
    getCaption(run, 2),
    'check ran and changed nothing. The router chose write, not END.',
  );
  assert.equal(getCaption(run, 2, true), 'check ran and changed nothing.');
});

test('a long list of changed fields is truncated', () => {
  const changes = Object.fromEntries([...'abcdefg'].map((key) => [key, {set: 1}]));
  const caption = getCaption(createRun([{...WRITE_FRAME, changes}]), 1);
  assert.equal(caption, 'write ran and changed a, b, c, d, e and 2 more. Next: check.');
});

test('an error with an empty message is a failure', () => {
  assert.equal(getCaption(createRun([{visits: [{node: WRITE, error: ''}]}]), 1), 'write failed.');
});

test('a cached result is not described as an execution', () => {
  const cached = {node: WRITE, cached: true};
  const run = createRun([{visits: [cached]}, {visits: [cached, {node: WRITE}]}]);
  assert.equal(getCaption(run, 1), 'write did not run. The cached result changed nothing.');
  assert.equal(getCaption(run, 2), 'write finished, 1 from the cache, and changed nothing.');
});

test('an undeclared edge is not attributed to a router', () => {
  const run = createRun([{visits: [{node: WRITE}], edges: [1]}], {
    edges: [
      {source: START, target: WRITE, kind: 'plain'},
      {source: WRITE, target: END, kind: 'undeclared'},
    ],
  });
  assert.equal(getCaption(run, 1), 'write ran and changed nothing. The run goes to END.');
});
