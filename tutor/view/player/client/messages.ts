// Reading chat messages: graph-tutor's, LangChain's, and dicts with `role` and `content`.

import {getField, getOwn, isObject} from './collections.ts';
import type {Json} from './trace.ts';

const ROLES: Record<string, string> = {
  HumanMessage: 'user',
  human: 'user',
  AIMessage: 'assistant',
  AIMessageChunk: 'assistant',
  ai: 'assistant',
  ToolMessage: 'tool',
  SystemMessage: 'system',
};

export interface Message {
  role: string;
  /** The speaker, or the tool that gave a result. */
  name: string;
  content: Json;
  toolCalls: {name: string; arguments: Json}[];
}

export function convertToText(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

export function isMessage(value: Json): boolean {
  return parseMessage(value) !== null;
}

export function parseMessage(value: Json): Message | null {
  if (!isObject(value) || value.content === undefined) return null;
  const {content, tool_calls: toolCalls} = value;
  const role =
    getOwn(ROLES, convertToText(value.$type)) ??
    getOwn(ROLES, convertToText(value.role)) ??
    value.role;
  if (typeof role !== 'string') return null;
  return {
    role,
    name: typeof value.name === 'string' ? value.name : '',
    content: Array.isArray(content)
      ? content.map((part) => convertToText(getField(part, 'text') ?? part)).join('\n')
      : content,
    toolCalls: Array.isArray(toolCalls) ? toolCalls.map(parseToolCall) : [],
  };
}

function parseToolCall(value: Json): Message['toolCalls'][number] {
  const call = getField(value, 'function') ?? value;
  return {
    name: convertToText(getField(call, 'name')),
    arguments: getField(call, 'arguments') ?? getField(call, 'args') ?? {},
  };
}
