// The trace as the player receives it, from payload.py and frames.py.
// A node or an edge is referred to by its index in `nodes` or `edges`.

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = {[key: string]: Json};

/** Exactly one key is present. */
export interface Change {
  set?: Json;
  append?: Json;
  fields?: Changes;
  drop?: true;
}
export type Changes = Record<string, Change>;

export interface GraphNode {
  name: string;
  label: string;
  kind: 'start' | 'end' | 'node' | 'loop' | 'group' | 'hidden';
  /** The subgraph node that contains this node. */
  group?: number;
  defer?: boolean;
  maxCount?: number;
  source?: string;
  routerSource?: string;
}

export interface GraphEdge {
  source: number;
  target: number;
  kind: 'plain' | 'route' | 'jump' | 'then' | 'undeclared';
}

export interface Usage {
  callCount: number;
  inputTokens: number;
  outputTokens: number;
  /** A call reported no count, or some calls were not observed. */
  isPartial: boolean;
}

/** A part is a message, or the start and stop of a slice of the prompt at `base`. */
export interface Prompt {
  base?: number;
  parts: (JsonObject | number[])[];
}

export interface ModelCall {
  /** An index into `Payload.prompts`. */
  prompt: number;
  duration: number;
  usage: Usage;
  response?: Json;
  error?: string;
}

export interface ToolCall {
  name: string;
  arguments: Json;
  /** The name and the truncated arguments. */
  summary: string;
  duration: number;
  result?: Json;
  error?: string;
}

export interface StoreOperation {
  operation: 'get' | 'search' | 'put' | 'delete';
  namespace: Json[];
  key?: string;
  query?: string;
  value?: Json;
}

/** The run of a graph that a tool or a node's own code invoked. */
export interface NestedRun {
  /** An index into the visit's `toolCalls`. */
  toolCall?: number;
  /** Absent past the size limit. `diagram` is an index into `Payload.diagrams`. */
  player?: {trace: PlayerTrace; diagram: number; description: string};
}

/** One execution of a node. Times are in seconds. */
export interface Visit {
  node: number;
  /** Present in a step with several visits, if the time is known. */
  start?: number;
  /** Absent if the node did not finish, or if the time is unknown. */
  duration?: number;
  unknown?: ('route' | 'time' | 'calls')[];
  /** The iteration count of a Loop node. */
  count?: number;
  error?: string;
  /** The result came from a cache, so the node did not run. */
  cached?: boolean;
  text?: string;
  progress?: Json[];
  send?: {payload: Json; summary: string; index: number; count: number};
  retries?: {error: string}[];
  modelCalls?: ModelCall[];
  toolCalls?: ToolCall[];
  storeOperations?: StoreOperation[];
  runs?: NestedRun[];
  /** Includes nested runs, but not a subgraph that has frames of its own. */
  usage?: Usage;
}

export interface Frame {
  step: number;
  visits: Visit[];
  /** The edges taken after this frame. */
  edges: number[];
  changes: Changes;
  /** The frame whose state `changes` applies to. The default is the previous frame. */
  base?: number;
  /** The subgraph node in which this frame runs. */
  group?: number;
  /** Marks an edit, and numbers those after `step` from 1. */
  edit?: number;
  /** No person made the edit: the checkpoint lacked an earlier change in place. */
  restored?: boolean;
  unfinished?: boolean;
  paused?: boolean;
  /** `edges` may be incomplete. */
  routeUnknown?: boolean;
}

export type EndingKind = 'finished' | 'paused' | 'failed' | 'running';

export interface Ending {
  kind: EndingKind;
  outcome: string;
  error: string;
  message: string;
  next: number[];
  node?: number;
  question?: Json;
}

export interface PlayerTrace {
  nodes: GraphNode[];
  edges: GraphEdge[];
  stateType: string;
  input: JsonObject;
  stepLimit: number | null;
  stepCount: number;
  frames: Frame[];
  /** Whether `frames` stops before the end of the run, because of a size limit. */
  truncated: boolean;
  ending: Ending;
  notices: {step: number; message: string}[];
  omissions: string[];
}

/** A step of the outermost graph, or with `edit` above 0, an edit after it. */
export interface Position {
  step: number;
  edit: number;
}

export interface PlayerOptions {
  mode: 'play' | 'predict' | 'diagram';
  autoplay?: boolean;
  start?: Position | null;
}

export interface Payload {
  trace: PlayerTrace;
  options: PlayerOptions;
  /** Shared with the nested runs. */
  prompts: Prompt[];
  /** The SVG source of the nested runs' diagrams. */
  diagrams: string[];
}
