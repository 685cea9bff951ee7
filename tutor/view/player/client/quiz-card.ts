import {createCard} from './cards.ts';
import {type Content, createButton, createElement} from './dom.ts';
import {listNodes} from './phrase.ts';
import type {Quiz} from './quiz.ts';
import type {Run} from './run.ts';

export interface QuizActions {
  submitAnswer(node: number): void;
  play(): void;
}

/** The frame's question or its feedback, and the score at the last frame. */
export function renderQuizCard(run: Run, quiz: Quiz, index: number, actions: QuizActions): Content {
  const question = quiz.questions.get(index);
  const score =
    index === run.lastIndex &&
    quiz.answers.size > 0 &&
    createElement('p', `You predicted ${quiz.score} of ${quiz.answers.size} right.`);
  if (!question) return score && createCard('question', 'Your predictions', score);

  const answer = quiz.answers.get(index);
  if (answer === undefined) {
    const options = question.options.map((node) =>
      createButton('.option', () => actions.submitAnswer(node), run.getNode(node).label),
    );
    const skipQuestions = () => {
      quiz.skipQuestions();
      actions.play();
    };
    return createCard(
      'question',
      'Your prediction: where does the run go next?',
      createElement('.options', options, createButton('.more', skipQuestions, 'Just show me')),
    );
  }
  const route = ['It goes to ', listNodes(run, question.correct), '.'];
  if (quiz.isCorrect(index))
    return createCard('finished', 'Right!', createElement('p', route), score);
  const continueButton = createButton('.option', () => actions.play(), 'Carry on');
  return createCard(
    'notice',
    'Not this time',
    createElement('p', 'You picked ', listNodes(run, [answer]), '. ', route),
    score,
    index < run.lastIndex && createElement('.options', continueButton),
  );
}
