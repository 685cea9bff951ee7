// The footer: running totals, and the step table and the profile as collapsible panels.

import {
  type Content,
  createButton,
  createElement,
  findElement,
  insertBreaks,
  setAttributes,
  setContent,
} from './dom.ts';
import {formatNumber} from './numbers.ts';
import type {Run} from './run.ts';
import type {Position} from './trace.ts';
import {
  formatTokens,
  formatTotalDuration,
  hasTokenCounts,
  isSlow,
  sumDurations,
  sumUsage,
} from './visits.ts';

// A higher step limit, such as create_agent's 9,999, is shown only if the run comes near it.
const MAX_SHOWN_LIMIT = 500;

export class Footer {
  readonly element: HTMLElement;
  readonly #run: Run;
  readonly #rows = new Map<HTMLElement, Position>();
  readonly #toggles = createElement('.toggles');
  readonly #panels = createElement('');
  readonly #tokens = createElement('.tokens');
  readonly #stepLimit = createElement('.limit');
  readonly #hasTokens: boolean;

  constructor(run: Run, table: HTMLElement | null, onSelect: (position: Position) => void) {
    this.#run = run;
    const visits = run.listVisits(run.lastIndex);
    this.#hasTokens = hasTokenCounts(sumUsage(visits));
    if (table) this.#addStepTable(table, onSelect);
    if (this.#hasTokens || isSlow(visits))
      this.#addPanel('Time by node', renderProfile(run, this.#hasTokens));
    const hint = createElement('.hint', 'Click a node to see its code');
    const bar = createElement('.totals', this.#toggles, hint, this.#tokens, this.#stepLimit);
    this.element = createElement('.footer', bar, this.#panels);
  }

  render(index: number, hideEnding: boolean): void {
    const {step, edit} = this.#run.getPosition(index);
    const {stepLimit, stepCount} = this.#run.trace;
    const isLimitShown =
      stepLimit !== null && stepLimit <= Math.max(MAX_SHOWN_LIMIT, 2 * stepCount);
    this.#toggles.hidden = this.#panels.hidden = hideEnding;
    for (const [row, position] of this.#rows)
      row.ariaCurrent = position.step === step && position.edit === edit ? 'step' : null;
    setContent(this.#stepLimit, isLimitShown && renderStepLimit(step, stepLimit));
    if (this.#hasTokens)
      setContent(this.#tokens, `So far: ${formatTokens(sumUsage(this.#run.listVisits(index)))}`);
  }

  #addStepTable(table: HTMLElement, onSelect: (position: Position) => void): void {
    for (const styled of table.querySelectorAll('[style]')) styled.removeAttribute('style');
    for (const row of table.querySelectorAll<HTMLElement>('[data-step]')) {
      const position = {step: Number(row.dataset.step), edit: Number(row.dataset.edit ?? 0)};
      this.#rows.set(row, position);
      row.onclick = () => onSelect(position);
      const cell = findElement(row, 'td');
      const label = `Go to ${position.edit ? 'the edit after ' : ''}step ${position.step}`;
      setContent(
        cell,
        setAttributes(createElement('button', cell.textContent), {'aria-label': label}),
      );
    }
    this.#addPanel('Step table', table);
  }

  #addPanel(label: string, table: HTMLElement): void {
    const panel = setAttributes(createElement('.rows', table), {
      hidden: '',
      tabindex: 0,
      role: 'group',
      'aria-label': label,
    });
    const togglePanel = () => {
      button.ariaExpanded = `${!panel.toggleAttribute('hidden')}`;
    };
    const button = setAttributes(createButton('', togglePanel, label), {'aria-expanded': false});
    this.#toggles.append(button);
    this.#panels.append(panel);
  }
}

function renderStepLimit(step: number, limit: number): Content {
  const gauge = createElement(step < limit * 0.8 ? '.gauge.finished' : '.gauge.notice');
  gauge.style.setProperty('--progress', `${(100 * step) / limit}%`);
  return [`${formatNumber(step)} of ${formatNumber(limit)} allowed steps`, gauge];
}

/** The totals of each node over the whole run, slowest first. */
function renderProfile(run: Run, hasTokens: boolean): HTMLElement {
  const groups = [...Map.groupBy(run.listVisits(run.lastIndex), (visit) => visit.node)]
    .filter(([node]) => run.getNode(node).kind !== 'start')
    .map(([node, visits]) => ({node: run.getNode(node), visits, seconds: sumDurations(visits)}))
    .sort((a, b) => b.seconds - a.seconds);
  const createRow = (tag: string, cells: Content[]) =>
    createElement(
      'tr',
      cells.slice(0, hasTokens ? 4 : 3).map((cell) => createElement(tag, cell)),
    );
  const rows = groups.map(({node, visits, seconds}) => {
    const bar = createElement('.bar');
    bar.style.width = `${(100 * seconds) / (groups[0]?.seconds || 1)}%`;
    const usage = sumUsage(visits);
    return createRow('td', [
      [node.group !== undefined && `${run.getNode(node.group).label} / `, insertBreaks(node.label)],
      formatNumber(visits.length),
      [formatTotalDuration(visits), bar],
      usage.callCount > 0 && formatTokens(usage),
    ]);
  });
  return createElement(
    'table.profile',
    createRow('th', ['Node', 'Visits', 'Time', 'Tokens']),
    rows,
  );
}
