/** The browser's half of base.py: views arrive from the kernel, and actions go back. */

import type {AnyModel} from '@anywidget/types';

export interface View {
  revision: string | number;
  actionCount: number;
}

export class Channel<V extends View> {
  /** The view on screen. */
  view: V;
  readonly #model: AnyModel;
  #expectedCount: number;

  constructor(model: AnyModel) {
    this.#model = model;
    this.view = model.get('view');
    this.#expectedCount = this.view.actionCount;
  }

  /** Whether the kernel has yet to reply to an action. */
  get isPending(): boolean {
    return this.view.actionCount < this.#expectedCount;
  }

  /** Call `draw` now and for each new view. */
  subscribe(draw: (view: V) => void): void {
    this.#model.on('change:view', () => {
      this.view = this.#model.get('view');
      draw(this.view);
    });
    draw(this.view);
  }

  /** Call `listener` when the kernel restarts. */
  onDisconnect(listener: () => void): void {
    this.#model.on('comm_live_update', listener);
  }

  send(type: string, data: object = {}): void {
    this.#expectedCount = Math.max(this.#expectedCount, this.view.actionCount) + 1;
    this.#model.send({type, revision: this.view.revision, ...data});
  }
}
