// The sidebar: a frame's cards, and its state before, after or as a difference.

import {type Content, createButton, createElement, setAttributes, setContent} from './dom.ts';
import {isMessage} from './messages.ts';
import type {Run} from './run.ts';
import {LIST_TAIL_LENGTH, renderFields} from './values.ts';

const MODES = ['Before', 'Changes', 'After'] as const;

export class Sidebar {
  readonly element: HTMLElement;
  readonly #run: Run;
  readonly #inspector: HTMLElement;
  readonly #quizCard = createElement('');
  readonly #cards = createElement('.cards');
  readonly #state = createElement('.state');
  readonly #modeButtons: HTMLElement[];
  #mode: (typeof MODES)[number] = 'Changes';

  constructor(run: Run, inspector: HTMLElement, onModeChange: () => void) {
    this.#run = run;
    this.#inspector = inspector;
    this.#modeButtons = MODES.map((mode) => {
      const selectMode = () => {
        this.#mode = mode;
        onModeChange();
      };
      return createButton('', selectMode, mode);
    });
    const heading = createElement(
      '.heading.sticky',
      createElement('span', 'State ', createElement('bdi.type', run.trace.stateType)),
      createElement('.views', this.#modeButtons),
    );
    this.element = setAttributes(
      createElement('.sidebar', this.#quizCard, inspector, this.#cards, heading, this.#state),
      {
        tabindex: 0,
        role: 'group',
        'aria-label': 'The state at this step',
      },
    );
  }

  /** In pixels. The player's height is fixed, so that playback does not shift the page. */
  estimateHeight(hasQuiz: boolean): number {
    const run = this.#run;
    let height = 64;
    for (const value of Object.values(run.getState(run.lastIndex))) {
      const items = Array.isArray(value) ? value.slice(-LIST_TAIL_LENGTH) : [];
      height += 12 + 20 * Math.max(1, items.length * (items.some(isMessage) ? 3.2 : 1));
    }
    const {frames, ending} = run.trace;
    if (
      frames.some(
        ({visits}) => visits[1] || visits[0]?.send || visits[0]?.progress || visits[0]?.text,
      )
    )
      return height + 190;
    return height + (hasQuiz || ending.kind !== 'finished' ? 130 : 0);
  }

  render(index: number, quizCard: Content, cards: Content): void {
    const run = this.#run;
    const hadFocus = this.element.matches(':focus-within');
    const before = run.getState(run.getBaseIndex(index));
    const state = this.#mode === 'Before' ? before : run.getState(index);
    const changes = this.#mode === 'Changes' ? run.getFrame(index).changes : {};
    setContent(this.#quizCard, quizCard);
    setContent(this.#cards, cards);
    setContent(this.#state, renderFields(state, before, changes));
    for (const button of this.#modeButtons)
      button.ariaPressed = `${button.textContent === this.#mode}`;
    // The focused button may have been removed.
    if (hadFocus && !this.element.matches(':focus-within'))
      this.element.focus({preventScroll: true});
    requestAnimationFrame(() => this.#scrollToChange());
  }

  /** Scrolls only the sidebar, where scrollIntoView would scroll the page too. */
  #scrollToChange(): void {
    const {element} = this;
    const change = this.#state.querySelector('.added') ?? this.#state.querySelector('.changed');
    // Tasks and reports stay in view above the change. Any other card matters more than the change.
    const cards = [...this.#cards.children];
    const isPinned =
      change !== null &&
      !this.#quizCard.firstChild &&
      cards.every((card) => card.matches('.timeline, .report'));
    this.#cards.classList.toggle('pinned', isPinned);
    const cardsHeight = this.#cards.offsetHeight;
    element.style.setProperty('--cards-height', `${cardsHeight}px`);
    this.#cards.tabIndex = this.#cards.scrollHeight > cardsHeight ? 0 : -1;
    if (this.#inspector.firstChild && !this.#quizCard.firstChild) return;
    element.scrollTop = 0;
    if (!isPinned) return;
    const origin = element.getBoundingClientRect().top;
    const top = change.getBoundingClientRect().top - origin;
    const bottom = (change.closest('.changed') ?? change).getBoundingClientRect().bottom - origin;
    element.scrollTop = Math.min(top - cardsHeight - 50, bottom + 12 - element.clientHeight);
  }
}
