// What one visit did: its Send, retries, model calls, tool calls, store operations and inner runs.

import {type Content, createButton, createElement} from './dom.ts';
import {formatCount, formatDuration, formatNumber} from './numbers.ts';
import {parseInlineCode} from './phrase.ts';
import {decodePrompt} from './prompts.ts';
import type {Json, ModelCall, NestedRun, Prompt, StoreOperation, ToolCall, Visit} from './trace.ts';
import {createExpander, renderCall, renderValue} from './values.ts';
import {formatStoreOperation, formatTask, formatTokens, getCallerName} from './visits.ts';

const PAGE_SIZE = 20;

export interface VisitContext {
  prompts: Prompt[];
  openNestedRun(player: NonNullable<NestedRun['player']>, caller: string): void;
}

export function renderVisitDetails(visit: Visit, nodeName: string, context: VisitContext): Content {
  const {send, retries = [], modelCalls = [], toolCalls = [], storeOperations = []} = visit;
  return [
    send && createSection(`Task ${formatTask(send)}`, '', renderBlock('It was sent', send.payload)),
    renderPages(retries, ({error}, index) =>
      createSection(`Attempt ${index + 1} failed`, '', renderError(error)),
    ),
    renderPages(visit.runs ?? [], (run) =>
      renderNestedRun(run, getCallerName(visit, run) ?? nodeName, context),
    ),
    renderPages(modelCalls, (call) => renderModelCall(call, context.prompts)),
    renderPages(toolCalls, renderToolCall),
    renderPages(storeOperations, renderStoreOperation),
  ];
}

function renderPages<T>(
  items: T[],
  render: (item: T, index: number) => Content,
  start = 0,
): Content {
  const end = start + PAGE_SIZE;
  return [
    items.slice(start, end).map((item, offset) => render(item, start + offset)),
    end < items.length &&
      createExpander(`${formatNumber(items.length - end)} more`, () =>
        renderPages(items, render, end),
      ),
  ];
}

function createSection(title: Content, note: string, ...body: Content[]): HTMLElement {
  const heading = createElement(
    '.heading',
    createElement('span', title),
    createElement('span.type', note),
  );
  return createElement('.section', heading, body);
}

function renderBlock(label: string, value: Json | undefined): Content {
  return (
    value !== undefined && [
      createElement('.type', label),
      createElement('.value', renderValue(value)),
    ]
  );
}

function renderError(error: string | undefined): Content {
  return error !== undefined && createElement('p.error', parseInlineCode(error));
}

function renderModelCall({prompt, response, usage, duration, error}: ModelCall, prompts: Prompt[]) {
  const messages = decodePrompt(prompts, prompt);
  return createSection(
    'Model call',
    `${formatTokens(usage)} · ${formatDuration(duration)}`,
    messages
      ? renderBlock(`Prompt (${formatCount(messages.length, 'message')})`, messages)
      : createElement('p.type', 'The prompt is omitted, because the run is too large.'),
    renderBlock('Response', response),
    renderError(error),
  );
}

function renderToolCall(call: ToolCall): Content {
  return createSection(
    'Tool call',
    formatDuration(call.duration),
    createElement('.value', renderCall(call.name, call.arguments)),
    renderBlock('Result', call.result),
    renderError(call.error),
  );
}

function renderStoreOperation(operation: StoreOperation): Content {
  return createSection(
    formatStoreOperation(operation),
    '',
    renderBlock('Query', operation.query),
    operation.operation !== 'delete' &&
      renderBlock(operation.operation === 'put' ? 'Wrote' : 'Read', operation.value),
  );
}

function renderNestedRun({player}: NestedRun, caller: string, context: VisitContext): Content {
  return createSection(
    [{tag: 'code', text: caller}, ' invoked a graph'],
    player?.trace.ending.kind ?? '',
    player
      ? createButton('.option', () => context.openNestedRun(player, caller), 'Open the inner run')
      : createElement('p.type', 'Its run is omitted, because there are too many.'),
  );
}
