// The panel that a click on a node opens: one of its visits, and its code.

import {type Content, createElement, setContent} from './dom.ts';
import {createIconButton} from './icons.ts';
import {formatNumber} from './numbers.ts';
import type {Run} from './run.ts';
import {renderSource} from './source.ts';
import type {Visit} from './trace.ts';
import {renderVisitDetails, type VisitContext} from './visit-details.ts';
import {formatTotalDuration, formatVisitDuration, isSlow, listActivities} from './visits.ts';

export class Inspector {
  readonly element = createElement('.inspector');
  readonly #run: Run;
  readonly #context: VisitContext;
  readonly #onClose: (node: number) => void;
  #node: number | null = null;
  #frameIndex = 0;
  /** The node's visits up to the current frame. A later one would reveal a prediction's answer. */
  #visits: Visit[] = [];

  constructor(run: Run, context: VisitContext, onClose: (node: number) => void) {
    this.#run = run;
    this.#context = context;
    this.#onClose = onClose;
  }

  toggleNode(node: number): void {
    if (node === this.#node) this.#close();
    else this.openNode(node);
  }

  /** Shows `visit`, or by default the node's first visit in this frame, or else its latest. */
  openNode(node: number, visit?: Visit): void {
    this.#node = node;
    this.#visits = this.#listVisits();
    this.#renderVisit(visit ?? this.#getDefaultVisit());
    // The whole panel may be taller than the sidebar, so its first lines are scrolled into view.
    this.element.querySelector('.anchor')?.scrollIntoView({block: 'nearest'});
  }

  render(frameIndex: number): void {
    this.#frameIndex = frameIndex;
    if (this.#node === null) return;
    const previousCount = this.#visits.length;
    this.#visits = this.#listVisits();
    if (this.#visits.length !== previousCount) this.#renderVisit(this.#getDefaultVisit());
  }

  #close(): void {
    this.#node = null;
    setContent(this.element);
  }

  #listVisits(): Visit[] {
    return this.#run.listVisits(this.#frameIndex).filter((visit) => visit.node === this.#node);
  }

  #getDefaultVisit(): Visit | undefined {
    const {visits} = this.#run.getFrame(this.#frameIndex);
    return visits.find((visit) => visit.node === this.#node) ?? this.#visits.at(-1);
  }

  #renderVisit(visit: Visit | undefined): void {
    const nodeIndex = this.#node;
    if (nodeIndex === null) return;
    const node = this.#run.getNode(nodeIndex);
    const closeButton = createIconButton('failed', 'Close the details', () => {
      this.#close();
      this.#onClose(nodeIndex);
    });
    setContent(
      this.element,
      createElement('.anchor'),
      createElement('.heading', {tag: 'code', text: node.name}, closeButton),
      visit &&
        node.kind !== 'start' && [
          this.#renderVisitSelector(visit),
          renderVisitDetails(visit, node.name, this.#context),
          visit.unknown?.includes('calls') &&
            createElement('p.type', 'Its calls and retries are unknown: they were not recorded.'),
        ],
      renderSource(node),
    );
  }

  #renderVisitSelector(visit: Visit): Content {
    const visits = this.#visits;
    const duration = formatVisitDuration(visit, this.#run.isRunning);
    if (visits.length < 2) return createElement('.visit', `1 visit · ${duration}`);
    if (!isSlow(visits) && !visits.some((other) => other.send || listActivities(other).length))
      return createElement(
        '.visit',
        `${formatNumber(visits.length)} visits · ${formatTotalDuration(visits)}`,
      );
    const index = visits.indexOf(visit);
    const createStepButton = (icon: 'back' | 'forward', label: string, offset: number) =>
      createIconButton(icon, label, () => {
        this.#renderVisit(visits.at((index + offset) % visits.length));
        this.element.querySelector<HTMLElement>(`[title="${label}"]`)?.focus({preventScroll: true});
      });
    return createElement(
      '.visit',
      createStepButton('back', 'Previous visit', -1),
      createStepButton('forward', 'Next visit', 1),
      `Visit ${formatNumber(index + 1)} of ${formatNumber(visits.length)} · ${duration}`,
      ` (in total, ${formatTotalDuration(visits)})`,
    );
  }
}
