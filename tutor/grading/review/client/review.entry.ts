// Connects the review page's controls and keys to its actions.

import {getElement, ReviewPage} from './page.ts';

const COMMENT_SAVE_DELAY = 400; // milliseconds

const page = new ReviewPage();
const view = getElement<HTMLSelectElement>('view');
let commentTimer = 0;

const leaveField = () => getElement('main').focus();
const readNumber = (id: string) => (getElement(id).value ? getElement(id).valueAsNumber : null);

function moveView(offset: number): void {
  const option = view.options[view.selectedIndex + offset];
  if (option) page.enqueue(() => page.loadView(option.value));
}

function focusField(id: string): void {
  getElement(id).focus();
  if (id !== 'comment') getElement(id).select();
}

const KEY_ACTIONS: Record<string, () => void> = {
  j: () => page.enqueue(() => page.moveBy(1)),
  k: () => page.enqueue(() => page.moveBy(-1)),
  f: () => page.enqueueChange(() => page.giveScore(1)),
  0: () => page.enqueueChange(() => page.giveScore(0)),
  y: () => page.enqueueChange(() => page.confirmResult(null)),
  enter: () => page.enqueueChange(() => page.keepScore()),
  s: () => page.enqueue(() => page.showStudent()),
  g: () => getElement('group').click(),
  h: () => getElement('hide').click(),
  c: () => focusField('comment'),
  p: () => focusField(page.answer ? 'score' : 'total'),
  '/': () => focusField('find'),
  '[': () => moveView(-1),
  ']': () => moveView(1),
};

function handleKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.key === 'Escape') leaveField();
  if (event.ctrlKey || event.metaKey || (event.altKey && !'[]'.includes(event.key))) return;
  if (target.matches('textarea, select, input:not([type=checkbox])')) return;
  if (event.key === 'Enter' && target.matches('button, summary')) return;
  // The physical key, since Shift changes the character.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const action =
    digit && digit !== '0' && !event.altKey
      ? () => page.enqueueChange(() => page.toggleItem(Number(digit) - 1, !event.shiftKey))
      : KEY_ACTIONS[digit === '0' ? digit : event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not score the rest of the class.
  if (!event.repeat || 'jk'.includes(event.key)) action();
}

function handleSubmit(id: string, readChange: () => () => Promise<void>): void {
  getElement(id).onsubmit = (event) => {
    event.preventDefault();
    page.enqueueChange(readChange());
    leaveField();
  };
}

for (const [id, key] of Object.entries({
  next: 'j',
  previous: 'k',
  full: 'f',
  zero: '0',
  confirm: 'y',
})) {
  getElement(id).onclick = (event) => {
    if (event.detail < 2) KEY_ACTIONS[key]?.(); // a double click acts once
    if (event.detail) leaveField();
  };
}
getElement('item-cancel').onclick = () => page.editItem(undefined);
getElement('item-delete').onclick = () => page.enqueueChange(() => page.deleteItem());
getElement('reopen').onclick = () => page.enqueueChange(() => page.reopenResult());
handleSubmit('score-form', () => () => page.advance());
handleSubmit('total-form', () => page.confirmResult.bind(page, readNumber('total')));
handleSubmit('item-form', () =>
  page.saveItem.bind(page, getElement('item-description').value, readNumber('item-points') ?? 0),
);
getElement('score').onchange = () => {
  if (getElement('score').reportValidity()) {
    page.enqueueChange(page.setScore.bind(page, readNumber('score')));
  }
};
getElement('comment').oninput = () => {
  clearTimeout(commentTimer);
  commentTimer = window.setTimeout(
    () => page.enqueue(() => page.saveComment()),
    COMMENT_SAVE_DELAY,
  );
};
view.onchange = () => {
  page.enqueue(page.loadView.bind(page, view.value));
  leaveField();
};
getElement('find').oninput = getElement('group').onchange = () =>
  page.enqueue(() => page.arrangeList());
getElement('hide').onchange = () => {
  sessionStorage.setItem('hide', `${getElement('hide').checked}`);
  page.enqueue(() => page.arrangeList());
};
getElement('hide').checked = sessionStorage.getItem('hide') === 'true';
document.onkeydown = handleKey;
window.onbeforeunload = (event) => {
  if (page.pendingActionCount || page.hasUnsavedComment) event.preventDefault();
};
page.enqueue(() => page.start());
