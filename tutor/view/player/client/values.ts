// Rendering a state: values, changes and conversations.

import {deduplicate, getField, getOwn, isObject} from './collections.ts';
import {type Content, createButton, createElement, insertBreaks, setAttributes} from './dom.ts';
import {convertToText, isMessage, type Message, parseMessage} from './messages.ts';
import {formatNumber} from './numbers.ts';
import type {Change, Changes, Json, JsonObject} from './trace.ts';

const PAGE_SIZE = 40;
export const LIST_TAIL_LENGTH = 8;
const MAX_TEXT_LENGTH = 400;
const PYTHON_LITERALS: Record<string, string> = {null: 'None', true: 'True', false: 'False'};

/** The items of a list from `firstAddedIndex` on are highlighted. */
export function renderValue(value: Json, firstAddedIndex = Infinity): Content {
  if (typeof value === 'string')
    return createElement('span.text', '"', createElement('bdi', renderText(value)), '"');
  if (Array.isArray(value)) return renderList(value, firstAddedIndex);
  if (!isObject(value))
    return createElement('bdi.literal', PYTHON_LITERALS[`${value}`] ?? `${value}`);
  if ('$repr' in value) return createElement('bdi.literal', renderText(convertToText(value.$repr)));
  const message = parseMessage(value);
  if (message) return renderMessage(message);
  if (!Object.keys(value).length) return renderFields(value);
  const type = '$type' in value && createElement('.type', convertToText(value.$type));
  return createElement('.record', type, renderFields(value));
}

export function renderFields(state: JsonObject, before?: Json, changes: Changes = {}): Content {
  const keys = deduplicate([...Object.keys(state), ...Object.keys(changes)]).filter(
    (key) => key !== '$type',
  );
  if (!keys.length) return createElement('span.literal', '{}');
  const renderPage = (start: number): Content => {
    const end = start + PAGE_SIZE;
    return [
      keys
        .slice(start, end)
        .map((key) =>
          renderField(key, getField(before, key), getOwn(state, key), getOwn(changes, key)),
        ),
      end < keys.length &&
        createExpander(`${formatNumber(keys.length - end)} more fields`, () => renderPage(end)),
    ];
  };
  return renderPage(0);
}

export function createExpander(label: string, renderRest: () => Content): HTMLElement {
  const expand = () => button.replaceWith(createElement('span', renderRest()));
  const button = createButton('.more', expand, label);
  return button;
}

function renderText(text: string): Content {
  const characters = [...text];
  const rest = characters.splice(MAX_TEXT_LENGTH);
  return [
    characters.join(''),
    rest.length > 0 &&
      createExpander(`${formatNumber(rest.length)} more characters`, () => rest.join('')),
  ];
}

/** A long list shows its last items, with a button for the earlier ones. */
function renderList(items: Json[], firstAddedIndex: number): Content {
  if (!items.length) return createElement('span.literal', '[]');
  const renderPage = (end: number, size: number): Content => {
    const start = end > size + 2 ? end - size : 0;
    return [
      start > 0 &&
        createExpander(`${formatNumber(start)} earlier items`, () => renderPage(start, PAGE_SIZE)),
      items
        .slice(start, end)
        .map((item, offset) =>
          createElement(
            start + offset < firstAddedIndex ? '.item' : '.item.added',
            renderValue(item),
          ),
        ),
    ];
  };
  return items.some(isMessage)
    ? createElement('.chat', renderPage(items.length, PAGE_SIZE))
    : createElement('.list', renderPage(items.length, LIST_TAIL_LENGTH));
}

function renderMessage({role, name, content, toolCalls}: Message): Content {
  const body = typeof content === 'string' ? renderText(content) : renderValue(content);
  return createElement(
    ['user', 'tool', 'system'].includes(role) ? `.message.${role}` : '.message',
    createElement(
      '.type',
      name && [{tag: 'b', text: name}, ' · '],
      role === 'tool' ? 'tool result' : role,
    ),
    Boolean(content) && setAttributes(createElement('', body), {dir: 'auto'}),
    toolCalls.map((call) =>
      createElement(
        '.call',
        createElement('span.type', 'calls '),
        renderCall(call.name, call.arguments),
      ),
    ),
  );
}

export function renderCall(name: string, callArguments: Json): Content {
  const argumentList = isObject(callArguments)
    ? Object.entries(callArguments).map(([key, value], index) => [
        index > 0 && ', ',
        `${key}=`,
        renderValue(value),
      ])
    : convertToText(callArguments);
  return [createElement('b', name), '(', argumentList, ')'];
}

function renderField(key: string, before?: Json, value?: Json, change?: Change): Content {
  const isConversation = Array.isArray(value) && value.some(isMessage);
  return createElement(
    `.field${change ? '.changed' : ''}${isConversation ? '.wide' : ''}`,
    createElement(
      '.key',
      createElement('bdi', insertBreaks(key)),
      change && createElement('span.visually-hidden', ' changed'),
    ),
    createElement(
      '.value',
      change ? renderChange(change, before, value) : renderValue(value ?? null),
    ),
  );
}

function renderChange({fields, append}: Change, before?: Json, value?: Json): Content {
  if (fields && isObject(value))
    return createElement('.record', renderFields(value, before, fields));
  if (append && Array.isArray(before) && value) return renderValue(value, before.length);
  if (append && typeof before === 'string')
    return [renderValue(before), ' + ', createElement('ins', renderValue(append))];
  return [
    before !== undefined && [
      createElement('del', renderValue(before)),
      createElement('span.arrow', ' → '),
    ],
    createElement('ins', value === undefined ? 'removed' : renderValue(value)),
  ];
}
