// Elements for the list, an answer, a result and the rubric.

import {
  type Content,
  createButton,
  createElement,
  setAttributes,
} from '../../../view/player/client/dom.ts';
import type {Answer, Entry, Item, Result} from './api.ts';

const FRAME_STYLE =
  '<style>:root{color-scheme:light dark}body{margin:0;font:14px system-ui}</style>';

export function formatScore({score, max_score}: Entry): string {
  const round = (value: number) => Number(value.toFixed(2));
  return `${score === null ? '–' : round(score)} / ${round(max_score)}`;
}

export function createEntry(entry: Entry, label: string, isCurrent: boolean, onClick: () => void) {
  const button = createButton(
    entry.is_pending ? '.pending' : '',
    onClick,
    createElement('bdi', label),
    createElement('span.points', formatScore(entry)),
  );
  return createElement('li', setAttributes(button, {'aria-current': isCurrent}));
}

export function createHeading(entry: Entry, label: string, subject: string): Content {
  return [
    createElement('p.above', subject),
    createElement(
      'h2.title',
      createElement('bdi', label),
      createElement(`span.status.${entry.status.replaceAll(' ', '-')}`, entry.status),
      createElement('span.points', formatScore(entry)),
    ),
  ];
}

export function createWarnings(warnings: string[]): Content {
  return warnings.filter(Boolean).map((warning) => createElement('p.warning', warning));
}

export function createAnswer(answer: Answer, playerScript: string): Content {
  const isWritten = !answer.cases.length;
  const modelAnswer = createElement(
    'details.card',
    createElement('summary', 'Model answer'),
    createHtml('div', answer.model_answer_html),
  );
  const cases = answer.cases.map(({name, passed, message_html}) =>
    createElement(
      'li',
      createElement(passed ? 'span.passed' : 'span.failed', passed ? '✓ Passed' : '✕ Failed'),
      createElement('div', name, passed ? null : createHtml('p', message_html)),
    ),
  );
  const frame = setAttributes(createElement('iframe'), {
    title: "The student's run",
    sandbox: 'allow-scripts',
    srcdoc: answer.run_html && `<!doctype html>${FRAME_STYLE}${answer.run_html}${playerScript}`,
  });
  return [
    createHtml('div.prompt', answer.prompt_html),
    createHtml('div.card.answer', answer.answer_html || '<p class="quiet">No answer to show.</p>'),
    isWritten ? null : createElement('ul.card.cases', cases),
    answer.run_html
      ? [createElement('p.above', `The run of the case “${answer.run_case}”`), frame]
      : null,
    answer.model_answer_html ? setAttributes(modelAnswer, isWritten ? {open: ''} : {}) : null,
  ];
}

export function createResult(result: Result, onOpen: (answer: Entry) => void): Content {
  const answers = result.answers.map((answer) =>
    createEntry(answer, `${answer.exercise}: ${answer.status}`, false, () => onOpen(answer)),
  );
  return [
    result.note ? createElement('p.card', result.note) : null,
    answers.length ? createElement('ol.card', answers) : null,
  ];
}

export function createItem(
  item: Item,
  index: number,
  isGiven: boolean,
  onToggle: () => void,
  onEdit: () => void,
): HTMLElement {
  const points = item.points > 0 ? `+${item.points}` : `${item.points || ''}`;
  const toggle = createButton(
    '.item',
    onToggle,
    index < 9 ? createElement('kbd', `${index + 1}`) : null,
    createElement('span', item.description),
    createElement('span.points', points),
  );
  const edit = createButton('.edit', onEdit, 'Edit');
  return createElement(
    'li',
    setAttributes(toggle, {'aria-pressed': isGiven}),
    setAttributes(edit, {'aria-label': `Edit ${item.description}`}),
  );
}

function createHtml(selector: string, html: string): HTMLElement {
  const element = createElement(selector);
  element.innerHTML = html;
  return element;
}
