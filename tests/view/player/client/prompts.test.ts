import assert from 'node:assert/strict';
import {test} from 'node:test';
import {decodePrompt} from '../../../../tutor/view/player/client/prompts.ts';

const [system, question, answer] = [
  {content: 'system'},
  {content: 'question'},
  {content: 'answer'},
];

test('slices are resolved through a chain of bases', () => {
  const prompts = [
    {parts: [system, question]},
    {base: 0, parts: [[0, 2], answer]},
    {base: 1, parts: [[0, 1], [2, 3], question]},
  ];
  assert.deepEqual(decodePrompt(prompts, 2), [system, answer, question]);
});

test('a prompt past the size limit is null', () => {
  assert.equal(decodePrompt([{parts: [system]}], 1), null);
});

test('a prompt that is its own base terminates', () => {
  assert.deepEqual(decodePrompt([{base: 0, parts: [[0, 1], system]}], 0), [system]);
});
