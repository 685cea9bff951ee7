import assert from 'node:assert/strict';
import {test} from 'node:test';
import {createQuiz} from '../../../../tutor/view/player/client/quiz.ts';
import {
  CHECK,
  createRun,
  END,
  FINISH_FRAME,
  LOOP_FRAMES,
  REPEAT_FRAME,
  WRITE,
  WRITE_FRAME,
} from './fixtures.ts';

test('each choice of a router is a question, answered in order', () => {
  const quiz = createQuiz(createRun(LOOP_FRAMES));
  assert.deepEqual([...quiz.questions.keys()], [2, 4]);
  assert.equal(quiz.submitAnswer(4, END), false);
  assert.equal(quiz.submitAnswer(2, CHECK), false);
  assert.equal(quiz.submitAnswer(2, WRITE), true);
  assert.equal(quiz.submitAnswer(4, WRITE), true);
  assert.deepEqual([quiz.score, quiz.pendingIndex], [1, Infinity]);
});

test('a run without a choice has a question at every step', () => {
  const quiz = createQuiz(createRun([WRITE_FRAME]));
  assert.deepEqual(
    [...quiz.questions.values()],
    [
      {options: [WRITE, CHECK, END], correct: [WRITE]},
      {options: [WRITE, CHECK, END], correct: [CHECK]},
    ],
  );
});

test('skipQuestions keeps the answers given', () => {
  const quiz = createQuiz(createRun(LOOP_FRAMES));
  quiz.submitAnswer(2, WRITE);
  quiz.skipQuestions();
  assert.deepEqual([quiz.score, quiz.pendingIndex], [1, Infinity]);
});

test('a frame whose route is unknown has no question', () => {
  const frames = [WRITE_FRAME, {...REPEAT_FRAME, routeUnknown: true}, WRITE_FRAME, FINISH_FRAME];
  assert.deepEqual([...createQuiz(createRun(frames)).questions.keys()], [4]);
  const withoutChoice = createQuiz(createRun([{...WRITE_FRAME, routeUnknown: true}]));
  assert.deepEqual([...withoutChoice.questions.keys()], [0]);
});

test('an edit does not repeat the question of its step', () => {
  const run = createRun([WRITE_FRAME, {step: 1, edit: 1}, {step: 2, visits: [{node: CHECK}]}]);
  assert.deepEqual([...createQuiz(run).questions.keys()], [0, 1]);
});
