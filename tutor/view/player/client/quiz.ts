// The questions of `predict`, keyed by frame index: which node runs next?

import {findIndices} from './collections.ts';
import type {Run} from './run.ts';

export interface Question {
  options: number[];
  correct: number[];
}
type QuestionFactory = (run: Run, index: number) => Question | null;

export class Quiz {
  readonly questions: Map<number, Question>;
  readonly answers = new Map<number, number>();

  constructor(questions = new Map<number, Question>()) {
    this.questions = questions;
  }

  /** The first frame with an unanswered question, or Infinity. Playback stops there. */
  get pendingIndex(): number {
    for (const index of this.questions.keys()) if (!this.answers.has(index)) return index;
    return Infinity;
  }

  get score(): number {
    return [...this.answers.keys()].filter((index) => this.isCorrect(index)).length;
  }

  /** Returns false, and records nothing, unless `node` is an option of the pending question. */
  submitAnswer(index: number, node: number): boolean {
    if (index !== this.pendingIndex || !this.questions.get(index)?.options.includes(node))
      return false;
    this.answers.set(index, node);
    return true;
  }

  isCorrect(index: number): boolean {
    return this.questions.get(index)?.correct.includes(this.answers.get(index) ?? -1) ?? false;
  }

  skipQuestions(): void {
    for (const index of this.questions.keys())
      if (!this.answers.has(index)) this.questions.delete(index);
  }
}

/** Asks at each choice of a router or Loop, or at every step if the run has no choice. */
export function createQuiz(run: Run): Quiz {
  const questions = collectQuestions(run, createRouteQuestion);
  return new Quiz(questions.size ? questions : collectQuestions(run, createStepQuestion));
}

function collectQuestions(run: Run, createQuestion: QuestionFactory): Map<number, Question> {
  const questions = new Map<number, Question>();
  for (const index of run.trace.frames.keys()) {
    const question = run.getFrame(index).routeUnknown ? null : createQuestion(run, index);
    if (question?.correct.length) questions.set(index, question);
  }
  return questions;
}

function createRouteQuestion(run: Run, index: number): Question | null {
  const candidates = run.getCandidateEdges(index);
  const options = run.getTargets(candidates);
  const chosen = candidates.filter((edge) => run.getFrame(index).edges.includes(edge));
  return options.length > 1 ? {options, correct: run.getTargets(chosen)} : null;
}

function createStepQuestion(run: Run, index: number): Question | null {
  const {group, edges, edit} = run.getFrame(index);
  if (edit && !edges.length) return null;
  const nodes = findIndices(
    run.trace.nodes,
    (node) => node.group === group && node.kind !== 'start',
  );
  // END has the lowest index, and is listed last.
  const options = [...nodes.slice(1), ...nodes.slice(0, 1)];
  const nextFrame = run.trace.frames[index + 1];
  const continuesInGraph = nextFrame && nextFrame.group === group && !nextFrame.edit;
  const next = continuesInGraph ? run.getVisitedNodes(index + 1) : run.getTargets(edges);
  return {options, correct: next.filter((node) => options.includes(node))};
}
