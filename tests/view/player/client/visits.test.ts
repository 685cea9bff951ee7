import assert from 'node:assert/strict';
import {test} from 'node:test';
import {
  formatTokens,
  formatTotalDuration,
  listActivities,
  sumUsage,
} from '../../../../tutor/view/player/client/visits.ts';

const usage = {callCount: 1, inputTokens: 600, outputTokens: 5, isPartial: false};
const reported = {node: 2, duration: 0.5, usage};
const unreported = {node: 2, usage: {...usage, inputTokens: 0, outputTokens: 0, isPartial: true}};

test('a token total is exact, a lower bound or unknown', () => {
  assert.equal(formatTokens(sumUsage([reported, reported])), '1,200 tokens in, 10 out');
  assert.equal(formatTokens(sumUsage([unreported, reported])), 'at least 600 tokens in, 5 out');
  assert.equal(formatTokens(sumUsage([unreported])), 'tokens unknown');
});

test('a total duration is exact, a lower bound or unknown', () => {
  assert.equal(formatTotalDuration([reported, reported]), '1.0 s');
  assert.equal(formatTotalDuration([reported, unreported]), 'at least 500 ms');
  assert.equal(formatTotalDuration([unreported]), 'time unknown');
});

test('the activities of parallel tasks name their task', () => {
  const send = {payload: null, summary: '', index: 1, count: 3};
  const visit = {node: 2, send, modelCalls: [{prompt: 0, duration: 0, usage}]};
  assert.deepEqual(listActivities(visit), ['Prompt: 600 tokens in, 5 out (task 2 of 3)']);
});
