import type {Phrase} from '../../../../tutor/view/player/client/phrase.ts';
import {Run} from '../../../../tutor/view/player/client/run.ts';
import type {Frame, GraphNode, PlayerTrace} from '../../../../tutor/view/player/client/trace.ts';

export const [START, END, WRITE, CHECK] = [0, 1, 2, 3];
export const [START_TO_WRITE, WRITE_TO_CHECK, CHECK_TO_WRITE, CHECK_TO_END] = [0, 1, 2, 3];

function createNode(name: string, kind: GraphNode['kind'] = 'node'): GraphNode {
  return {name, label: name, kind};
}

/** A run of START, write, check and a router. `frames` are those after the input frame. */
export function createRun(frames: Partial<Frame>[], overrides: Partial<PlayerTrace> = {}): Run {
  return new Run({
    nodes: [
      createNode('START', 'start'),
      createNode('END', 'end'),
      createNode('write'),
      createNode('check'),
    ],
    edges: [
      {source: START, target: WRITE, kind: 'plain'},
      {source: WRITE, target: CHECK, kind: 'plain'},
      {source: CHECK, target: WRITE, kind: 'route'},
      {source: CHECK, target: END, kind: 'route'},
    ],
    stateType: 'Ticket',
    input: {log: []},
    stepLimit: null,
    stepCount: frames.length,
    frames: [{visits: [{node: START}], edges: [START_TO_WRITE]}, ...frames].map((frame, step) => ({
      step,
      visits: [],
      edges: [],
      changes: {},
      ...frame,
    })),
    truncated: false,
    ending: {kind: 'finished', outcome: '', error: '', message: '', next: []},
    notices: [],
    omissions: [],
    ...overrides,
  });
}

export const WRITE_FRAME = {visits: [{node: WRITE}], edges: [WRITE_TO_CHECK]};
export const REPEAT_FRAME = {visits: [{node: CHECK}], edges: [CHECK_TO_WRITE]};
export const FINISH_FRAME = {visits: [{node: CHECK}], edges: [CHECK_TO_END]};
export const LOOP_FRAMES = [WRITE_FRAME, REPEAT_FRAME, WRITE_FRAME, FINISH_FRAME];

export function getPlainText(phrase: Phrase): string {
  if (Array.isArray(phrase)) return phrase.map(getPlainText).join('');
  return typeof phrase === 'object' ? phrase.text : phrase || '';
}
