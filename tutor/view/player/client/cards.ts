// The cards in the sidebar that describe a frame.

import {deduplicate} from './collections.ts';
import {type Content, createElement, insertBreaks, setAttributes} from './dom.ts';
import {createIcon, isIconName} from './icons.ts';
import {formatNumber} from './numbers.ts';
import {listNodes, parseInlineCode} from './phrase.ts';
import type {Run} from './run.ts';
import {renderValue} from './values.ts';
import {formatTask, formatVisitDuration} from './visits.ts';

const MAX_VISITS = 12;
const MAX_ERRORS = 5;
// On a shorter axis, the start-up time of threads would look like sequential execution.
const MIN_TIMELINE_SECONDS = 0.1;

export function createCard(kind: string, heading: Content, ...body: Content[]): HTMLElement {
  const icon = isIconName(kind) && createIcon(kind);
  return createElement(`.card.${kind}`, createElement('.heading', icon, heading), body);
}

export function renderEndingCards(run: Run, index: number): Content {
  const {ending} = run.trace;
  const frame = run.getFrame(index);
  const kind = run.getEndingKind(index);
  const otherFailures = frame.visits.filter(
    (visit) => visit.error && !(kind === 'failed' && visit.node === ending.node),
  );
  return [
    kind === 'failed' &&
      createCard(
        'failed',
        ending.error || 'The run failed',
        createElement('p', parseInlineCode(ending.message)),
      ),
    otherFailures
      .slice(0, MAX_ERRORS)
      .map(({node, error}) =>
        createCard(
          'failed',
          `${run.getNode(node).label} failed`,
          createElement('p', parseInlineCode(error)),
        ),
      ),
    kind === 'paused' &&
      createCard(
        'paused',
        'Paused',
        ending.question !== undefined && createElement('', renderValue(ending.question)),
        createElement(
          'p',
          'The run is saved and waits to be resumed.',
          ending.next.length > 0 && [' Next: ', listNodes(run, ending.next), '.'],
        ),
        ending.message && createElement('p.type', parseInlineCode(ending.message)),
      ),
    frame.edit !== undefined &&
      createCard(
        'notice',
        'No node made this change',
        createElement(
          'p',
          frame.restored
            ? 'A checkpoint holds neither a change made in place nor an untracked field.'
            : 'The state was edited from outside the graph, at a pause or a fork.',
        ),
      ),
    frame.paused && createCard('paused', 'The run paused here, and was resumed'),
  ];
}

export function renderNoticeCards(run: Run, index: number): Content {
  const notices = run.trace.notices.filter(
    ({step}) => step === run.getFrame(index).step || index === run.lastIndex,
  );
  return deduplicate(notices.map((notice) => notice.message)).map((message) =>
    createCard('notice', 'Watch out', createElement('p', parseInlineCode(message))),
  );
}

export function renderReportCards(run: Run, index: number): Content {
  const {visits} = run.getFrame(index);
  const reports = visits
    .filter((visit) => visit.progress)
    .slice(0, MAX_VISITS)
    .map(({node, progress = []}) =>
      progress.map((value) => {
        const report = typeof value === 'string' ? createElement('bdi', value) : renderValue(value);
        return createElement('p', listNodes(run, [node]), ' ', report);
      }),
    );
  const streams = visits
    .filter((visit) => visit.text)
    .slice(0, MAX_VISITS)
    .map(({node, text}) => {
      const stream = setAttributes(createElement('p.stream', text), {dir: 'auto'});
      return createCard('report', `${run.getNode(node).label} writes`, stream);
    });
  return [reports.length > 0 && createCard('report', 'Progress reports', reports), streams];
}

/** The visits of a parallel step on a time axis, each with the payload of its Send. */
export function renderTimelineCard(run: Run, index: number): Content {
  const {visits} = run.getFrame(index);
  if (visits.length < 2 && !visits[0]?.send) return null;
  let origin = Infinity;
  let end = -Infinity;
  for (const {start, duration = 0} of visits) {
    if (start === undefined) continue;
    origin = Math.min(origin, start);
    end = Math.max(end, start + duration);
  }
  const span = Math.max(MIN_TIMELINE_SECONDS, end - origin);
  const lanes = visits.slice(0, MAX_VISITS).map((visit) => {
    const {node, start, duration, send} = visit;
    const bar = createElement(duration === undefined ? '.bar.open' : '.bar');
    bar.style.marginLeft = `${Math.min(97, (((start ?? origin) - origin) / span) * 100)}%`;
    bar.style.width = duration === undefined ? 'auto' : `${(duration / span) * 100}%`;
    return [
      createElement('bdi', insertBreaks(run.getNode(node).label), send && ` ${formatTask(send)}`),
      start === undefined ? createElement('') : createElement('.lane', bar),
      createElement('span', formatVisitDuration(visit, run.isRunning)),
      send && createElement('.payload.text', send.summary),
    ];
  });
  const omittedCount = visits.length - lanes.length;
  return createCard(
    'timeline',
    visits.some((visit) => visit.send) ? 'Tasks, and what each was sent' : 'At the same time',
    createElement('.lanes', lanes),
    omittedCount > 0 && createElement('p', `and ${formatNumber(omittedCount)} more`),
  );
}
