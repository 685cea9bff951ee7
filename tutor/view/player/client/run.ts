// Queries on a trace. Each `index` parameter is a frame index.

import {applyChanges} from './changes.ts';
import {deduplicate, findIndices, getItem} from './collections.ts';
import type {
  EndingKind,
  Frame,
  GraphEdge,
  GraphNode,
  Json,
  JsonObject,
  PlayerTrace,
  Position,
  Visit,
} from './trace.ts';

const STATE_CACHE_INTERVAL = 100;

export interface History {
  visitCounts: Map<number, number>;
  loopCounts: Map<number, number>;
  takenEdges: Set<number>;
}

export class Run {
  readonly trace: PlayerTrace;
  readonly lastIndex: number;
  readonly isRunning: boolean;
  readonly #stateCache: Map<number, JsonObject>;

  constructor(trace: PlayerTrace) {
    this.trace = trace;
    this.lastIndex = trace.frames.length - 1;
    this.isRunning = trace.ending.kind === 'running';
    this.#stateCache = new Map([[0, trace.input]]);
  }

  getFrame(index: number): Frame {
    return getItem(this.trace.frames, index);
  }

  getNode(nodeIndex: number): GraphNode {
    return getItem(this.trace.nodes, nodeIndex);
  }

  getEdge(edgeIndex: number): GraphEdge {
    return getItem(this.trace.edges, edgeIndex);
  }

  getBaseIndex(index: number): number {
    return Math.max(0, this.getFrame(index).base ?? index - 1);
  }

  /** Caches states at intervals, which bounds the replay that a later seek needs. */
  getState(index: number): JsonObject {
    const pending: number[] = [];
    let cachedIndex = index;
    for (; !this.#stateCache.has(cachedIndex); cachedIndex = this.getBaseIndex(cachedIndex))
      pending.push(cachedIndex);
    let state = this.#stateCache.get(cachedIndex) ?? {};
    const copies = new Set<Json>();
    for (const [offset, frameIndex] of pending.reverse().entries()) {
      state = applyChanges(state, this.getFrame(frameIndex).changes, copies);
      if ((offset + 1) % STATE_CACHE_INTERVAL === 0) {
        this.#stateCache.set(frameIndex, state);
        copies.clear();
      }
    }
    return state;
  }

  /** Covers the visits up to and including this frame, and the edges taken before it. */
  getHistory(index: number): History {
    const history: History = {visitCounts: new Map(), loopCounts: new Map(), takenEdges: new Set()};
    for (let frameIndex = 0; frameIndex <= index; frameIndex++) {
      const {visits, edges} = this.getFrame(frameIndex);
      for (const {node, count} of visits) {
        history.visitCounts.set(node, (history.visitCounts.get(node) ?? 0) + 1);
        if (count !== undefined) history.loopCounts.set(node, count);
      }
      if (frameIndex < index) for (const edge of edges) history.takenEdges.add(edge);
    }
    return history;
  }

  /** Falls back to the last frame before `position` if the run has none there. */
  findFrameIndex({step, edit}: Position): number {
    const index = this.trace.frames.findLastIndex(
      (frame) => frame.step < step || (frame.step === step && getOuterEdit(frame) <= edit),
    );
    return Math.max(0, index);
  }

  getPosition(index: number): Position {
    const frame = this.getFrame(index);
    return {step: frame.step, edit: getOuterEdit(frame)};
  }

  /** Every visit up to and including this frame. */
  listVisits(index: number): Visit[] {
    const visits: Visit[] = [];
    for (let frameIndex = 0; frameIndex <= index; frameIndex++)
      for (const visit of this.getFrame(frameIndex).visits) visits.push(visit);
    return visits;
  }

  getVisitedNodes(index: number): number[] {
    return deduplicate(this.getFrame(index).visits.map((visit) => visit.node));
  }

  getFailedNodes(index: number): number[] {
    const failedVisits = this.getFrame(index).visits.filter((visit) => visit.error !== undefined);
    return deduplicate(failedVisits.map((visit) => visit.node));
  }

  getTargets(edges: number[]): number[] {
    return deduplicate(edges.map((edge) => this.getEdge(edge).target));
  }

  /** The edges from which a router or a Loop chose after this frame, if that was observed. */
  getCandidateEdges(index: number): number[] {
    if (this.getFrame(index).routeUnknown) return [];
    const sources = new Set(this.getFrame(index).edges.map((edge) => this.getEdge(edge).source));
    return findIndices(
      this.trace.edges,
      (edge) => edge.kind !== 'plain' && sources.has(edge.source),
    );
  }

  /** The deferred nodes that an edge reached after this frame, and that the next step does not run. */
  getWaitingNodes(index: number): number[] {
    const {edges, group} = this.getFrame(index);
    const deferred = this.getTargets(edges).filter((node) => this.getNode(node).defer);
    if (!deferred.length) return [];
    const next = this.trace.frames
      .slice(index + 1)
      .find((frame) => frame.group === group && !frame.edit);
    return next ? deferred.filter((node) => !next.visits.some((visit) => visit.node === node)) : [];
  }

  /** How the run ended, or null if it continues after this frame. */
  getEndingKind(index: number): EndingKind | null {
    return index === this.lastIndex && !this.trace.truncated ? this.trace.ending.kind : null;
  }
}

function getOuterEdit({group, edit = 0}: Frame): number {
  return group === undefined ? edit : 0;
}
