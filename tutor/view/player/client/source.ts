// A node's Python source, with syntax highlighting.

import {type Content, createElement} from './dom.ts';
import type {GraphNode} from './trace.ts';

// `split` yields plain text, then one item for each capture group: comment, string and keyword.
const PYTHON_TOKEN =
  /(#.*)|("""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(def|async|await|return|if|elif|else|for|while|in|not|and|or|is|lambda|raise|try|except|with|None|True|False)\b/;
const TOKEN_SELECTORS = ['span', 'span.comment', 'span.text', 'span.literal'];

export function renderSource({kind, source, routerSource, maxCount}: GraphNode): Content {
  let placeholder = 'Its code is not available.';
  if (kind === 'group') placeholder = 'A subgraph: click a node inside it.';
  if (kind === 'loop')
    placeholder = `A Loop node. It counts its passes, and after ${maxCount} it lets the run move on.`;
  return [
    source ? renderPython(source) : kind !== 'start' && createElement('p', placeholder),
    routerSource && [createElement('.heading', 'The router after it'), renderPython(routerSource)],
  ];
}

function renderPython(source: string): Content {
  const tokens = source.trimEnd().split(PYTHON_TOKEN);
  return createElement(
    'pre',
    tokens.map((token, index) => token && createElement(TOKEN_SELECTORS[index % 4] ?? '', token)),
  );
}
