// Rich text as data, so that sentences can be built and tested without a DOM.

import {formatNumber} from './numbers.ts';
import type {Run} from './run.ts';

const MAX_LIST_LENGTH = 6;

export type Phrase = string | false | {tag: 'code' | 'b'; text: string} | Phrase[];

/** Returns "a, b and c". */
export function joinPhrases(phrases: Phrase[], conjunction = 'and'): Phrase {
  const shownCount = MAX_LIST_LENGTH - 1;
  const items =
    phrases.length > MAX_LIST_LENGTH
      ? [...phrases.slice(0, shownCount), `${formatNumber(phrases.length - shownCount)} more`]
      : phrases;
  return items.map((item, index) => [
    index > 0 && (index < items.length - 1 ? ', ' : ` ${conjunction} `),
    item,
  ]);
}

export function listNodes(run: Run, nodes: number[], conjunction?: string): Phrase {
  const labels = nodes.map((node): Phrase => ({tag: 'code', text: run.getNode(node).label}));
  return joinPhrases(labels, conjunction);
}

export function listKeys(keys: string[]): Phrase {
  return keys.length ? joinPhrases(keys.map((text) => ({tag: 'b', text}))) : 'nothing';
}

/** Error messages mark code with a pair of backticks on one line. */
export function parseInlineCode(message = ''): Phrase {
  return message
    .split(/`([^`\n]+)`/)
    .map((text, index) => (index % 2 ? {tag: 'code', text} : text));
}
