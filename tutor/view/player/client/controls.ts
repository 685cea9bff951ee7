// The playback buttons and the slider.

import {getItem} from './collections.ts';
import {createButton, createElement, setAttributes, setContent} from './dom.ts';
import {createIcon, createIconButton} from './icons.ts';

const SPEEDS = [1, 2, 4, 0.5];
const TOGGLE_LABELS = {play: 'Play', pause: 'Pause', replay: 'Replay'};

export interface PlaybackActions {
  togglePlayback(): void;
  seek(index: number): void;
  stepBy(offset: number): void;
}

export interface PlaybackStatus {
  action: keyof typeof TOGGLE_LABELS;
  index: number;
  maxIndex: number;
  position: string;
}

export class Controls {
  readonly element: HTMLElement;
  readonly #toggle: HTMLElement;
  readonly #slider = document.createElement('input');
  readonly #position = createElement('.position');
  #speedIndex = 0;

  constructor(actions: PlaybackActions) {
    this.#toggle = createButton('.round.primary', () => actions.togglePlayback());
    setAttributes(this.#slider, {type: 'range', min: 0, 'aria-label': 'Step'});
    this.#slider.oninput = () => actions.seek(this.#slider.valueAsNumber);
    const cycleSpeed = () => {
      this.#speedIndex = (this.#speedIndex + 1) % SPEEDS.length;
      setContent(speedButton, `${this.speed}×`);
    };
    const speedButton = setAttributes(createButton('.speed', cycleSpeed, '1×'), {title: 'Speed'});
    this.element = createElement(
      '.controls',
      createIconButton('back', 'Step back', () => actions.stepBy(-1)),
      this.#toggle,
      createIconButton('forward', 'Step forward', () => actions.stepBy(1)),
      this.#slider,
      this.#position,
      speedButton,
    );
  }

  get speed(): number {
    return getItem(SPEEDS, this.#speedIndex);
  }

  render({action, index, maxIndex, position}: PlaybackStatus): void {
    const label = TOGGLE_LABELS[action];
    // A click is lost if the icon is replaced between pointerdown and pointerup.
    if (this.#toggle.title !== label) setContent(this.#toggle, createIcon(action));
    setAttributes(this.#toggle, {title: label, 'aria-label': label});
    setAttributes(this.#slider, {max: maxIndex, 'aria-valuetext': position});
    this.#slider.valueAsNumber = index;
    this.#slider.style.setProperty('--progress', `${(100 * index) / (maxIndex || 1)}%`);
    setContent(this.#position, position);
  }
}
