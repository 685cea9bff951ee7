// Building elements. Strings become text nodes, and are never parsed as markup.

import type {Phrase} from './phrase.ts';

export type Content = Node | Phrase | null | undefined | Content[];
export type Attributes = Record<string, string | number | boolean>;

/** `selector` is a tag and classes, such as "button.round". The default tag is div. */
export function createElement(selector: string, ...content: Content[]): HTMLElement {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  if (classes.length) element.className = classes.join(' ');
  return setContent(element, content);
}

export function createSvgElement(tag: string, attributes: Attributes, ...content: Content[]) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return setContent(setAttributes(element, attributes), content);
}

export function createButton(classes: string, onClick: () => void, ...content: Content[]) {
  const button = createElement(`button${classes}`, content);
  button.onclick = onClick;
  return button;
}

export function setAttributes<E extends Element>(element: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

export function setContent<E extends Element>(element: E, ...content: Content[]): E {
  element.replaceChildren(...flattenContent(content));
  return element;
}

export function findElement<E extends Element>(root: ParentNode, selector: string): E {
  const element = root.querySelector<E>(selector);
  if (!element) throw new Error(`No element matches ${selector}.`);
  return element;
}

/** Lets a long identifier wrap between its words. */
export function insertBreaks(name: string): Content {
  const words = name.split(/(?<=[._])|(?<=[a-z])(?=[A-Z])/);
  return words.map((word, index) => [index > 0 && createElement('wbr'), word]);
}

export function prefersReducedMotion(): boolean {
  return matchMedia('(prefers-reduced-motion: reduce)').matches;
}

function flattenContent(content: Content): (Node | string)[] {
  if (!content) return [];
  if (Array.isArray(content)) return content.flatMap(flattenContent);
  if (typeof content === 'string' || content instanceof Node) return [content];
  return [createElement(content.tag, createElement('bdi', insertBreaks(content.text)))];
}
