// The status bar: a frame's caption, a button for each call that it made, and the run's outcome.

import {describeFrame} from './caption.ts';
import {createButton, createElement, setContent} from './dom.ts';
import {createIcon} from './icons.ts';
import {formatNumber} from './numbers.ts';
import type {Run} from './run.ts';
import type {Visit} from './trace.ts';
import {listActivities} from './visits.ts';

const MAX_ACTIVITIES = 4;
const ENDING_LABELS = {
  finished: 'Finished',
  failed: 'Failed',
  paused: 'Paused',
  running: 'Running',
};
const SKIP_LABELS = {
  finished: '',
  failed: 'Skip to the error',
  paused: 'Skip to the pause',
  running: '',
};

export interface StatusActions {
  seek(index: number): void;
  inspectVisit(visit: Visit): void;
}

export interface StatusOptions {
  hideRoute: boolean;
  hideEnding: boolean;
  isPlaying: boolean;
}

export class StatusBar {
  readonly element: HTMLElement;
  readonly #run: Run;
  readonly #actions: StatusActions;
  readonly #caption = createElement('.caption');
  readonly #activities = createElement('.activities');
  readonly #outcome: HTMLElement;

  constructor(run: Run, actions: StatusActions) {
    this.#run = run;
    this.#actions = actions;
    const {kind, outcome} = run.trace.ending;
    this.#outcome = createButton(`.outcome.${kind}`, () => actions.seek(run.lastIndex));
    this.#outcome.title = outcome;
    this.#activities.hidden = !run
      .listVisits(run.lastIndex)
      .some((visit) => listActivities(visit)[0]);
    this.element = createElement('.status', this.#caption, this.#outcome, this.#activities);
  }

  render(index: number, {hideRoute, hideEnding, isPlaying}: StatusOptions): void {
    const run = this.#run;
    const {ending, truncated} = run.trace;
    // A screen reader announces manual steps only.
    this.#caption.ariaLive = isPlaying ? 'off' : 'polite';
    // The bar never shrinks during playback, which would shift the page.
    if (isPlaying) this.element.style.minHeight = `${this.element.offsetHeight}px`;
    setContent(this.#caption, describeFrame(run, index, hideRoute));
    const label = (index === run.lastIndex ? ENDING_LABELS : SKIP_LABELS)[ending.kind];
    setContent(this.#outcome, createIcon(ending.kind), label);
    this.#outcome.hidden = hideEnding || !label || truncated;
    this.#renderActivities(run.getFrame(index).visits);
  }

  #renderActivities(visits: Visit[]): void {
    const activities = visits.flatMap((visit) =>
      listActivities(visit).map((label) => ({visit, label})),
    );
    const firstOmitted = activities[MAX_ACTIVITIES];
    if (firstOmitted)
      firstOmitted.label = `${formatNumber(activities.length - MAX_ACTIVITIES)} more`;
    const buttons = activities
      .slice(0, MAX_ACTIVITIES + 1)
      .map(({visit, label}) => createButton('', () => this.#actions.inspectVisit(visit), label));
    // Keyboard input would otherwise go to the page once the focused button is removed.
    if (this.#activities.matches(':focus-within'))
      this.element.parentElement?.focus({preventScroll: true});
    setContent(this.#activities, buttons);
  }
}
