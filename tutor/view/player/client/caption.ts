// The sentences that describe a frame.

import {getChangedKeys} from './changes.ts';
import {formatNumber} from './numbers.ts';
import {listKeys, listNodes, type Phrase} from './phrase.ts';
import type {Run} from './run.ts';

const CHOICE_PREFIXES: Record<string, string> = {
  jump: 'It goes back to ',
  // biome-ignore lint/suspicious/noThenProperty: "then" is an edge kind.
  then: 'None are left, so it moves on to ',
  // A LangGraph node with no outgoing edge takes one of these to END, and has no router.
  undeclared: 'The run goes to ',
};

export function describeFrame(run: Run, index: number, hideRoute: boolean): Phrase {
  const {group} = run.getFrame(index);
  return [
    group !== undefined && ['Inside ', listNodes(run, [group]), ': '],
    describeVisits(run, index),
    ' ',
    !hideRoute && [describeRoute(run, index), describeFailure(run, index)],
  ];
}

function describeVisits(run: Run, index: number): Phrase {
  const frame = run.getFrame(index);
  const keys = getChangedKeys(frame.changes);
  if (frame.restored) return ['Resuming from the checkpoint changed ', listKeys(keys), '.'];
  if (frame.edit) return ['A person edited ', listKeys(keys), '.'];
  const [firstVisit] = frame.visits;
  if (!firstVisit) return 'The run resumes from its checkpoint.';
  const {kind, maxCount} = run.getNode(firstVisit.node);
  if (kind === 'start') return index ? 'the subgraph starts.' : 'The run starts with this state.';
  const failedNodes = run.getFailedNodes(index);
  if (failedNodes.length) return [listNodes(run, failedNodes), ' failed.'];

  const nodes = run.getVisitedNodes(index);
  const subject = listNodes(run, nodes);
  if (frame.unfinished && run.isRunning)
    return [subject, nodes.length > 1 ? ' are running…' : ' is running…'];
  if (firstVisit.count !== undefined && nodes.length === 1)
    return [subject, ` counted pass ${firstVisit.count} of ${maxCount}.`];
  if (frame.unfinished && !keys.length) {
    const isPaused = frame.paused || run.getEndingKind(index) === 'paused';
    return [`The run ${isPaused ? 'paused' : 'stopped'} at `, subject, '.'];
  }
  if (frame.visits.every((visit) => visit.cached))
    return [subject, ' did not run. The cached result changed ', listKeys(keys), '.'];
  const cachedCount = frame.visits.filter((visit) => visit.cached).length;
  let verb = ' ran';
  if (cachedCount) verb = ` finished, ${formatNumber(cachedCount)} from the cache,`;
  else if (nodes.length > 1) verb = ' ran together';
  else if (frame.visits.length > 1)
    verb = ` ran ${formatNumber(frame.visits.length)} times in one step`;
  else if (firstVisit.retries) verb = ` made ${firstVisit.retries.length + 1} attempts`;
  return [subject, verb, ' and changed ', listKeys(keys), '.'];
}

function describeRoute(run: Run, index: number): Phrase {
  const {edges, routeUnknown = false} = run.getFrame(index);
  const candidates = run.getCandidateEdges(index);
  const chosenEdges = edges.filter((edge) => candidates.includes(edge));
  const [firstChosenEdge] = chosenEdges;
  const rejected = run.getTargets(candidates.filter((edge) => !edges.includes(edge)));
  const waiting = run.getWaitingNodes(index);
  const unconditional = run
    .getTargets(edges.filter((edge) => !candidates.includes(edge)))
    .filter((node) => !waiting.includes(node));
  return [
    firstChosenEdge !== undefined && [
      CHOICE_PREFIXES[run.getEdge(firstChosenEdge).kind] ?? 'The router chose ',
      listNodes(run, run.getTargets(chosenEdges)),
      rejected.length > 0 && [', not ', listNodes(run, rejected, 'or')],
      '. ',
    ],
    unconditional.length > 0 && ['Next: ', listNodes(run, unconditional), '. '],
    waiting.length > 0 && [
      listNodes(run, waiting),
      waiting.length > 1 ? ' wait' : ' waits',
      ' for the rest. ',
    ],
    routeUnknown && `${edges.length ? 'Any other route' : 'The route'} from here is unknown. `,
  ];
}

/** Describes a failure between two steps, which belongs to no visit. */
function describeFailure(run: Run, index: number): Phrase {
  const {unfinished, edges, edit, routeUnknown} = run.getFrame(index);
  if (run.getEndingKind(index) !== 'failed' || unfinished) return false;
  if (edit || routeUnknown) return 'Then the run fails.';
  return edges.length ? 'But the run fails here.' : 'Then the run fails, and takes no edge.';
}
