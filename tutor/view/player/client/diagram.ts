// The interactive diagram: the SVG of the static image, inlined and updated for each frame.

import {createSvgElement, findElement, setAttributes, setContent} from './dom.ts';
import {getEdgeMarkerPosition, getNodeCenter, getNodeCorner, type Point} from './geometry.ts';
import {ICON_PATHS, type IconName} from './icons.ts';
import type {History, Run} from './run.ts';

const END_NODE = 1;
// With this many nodes or more, only the lit ones are tab stops.
const MAX_TAB_STOPS = 30;
const MAX_EDGE_MARKERS = 30;

export interface DiagramImage {
  svg: string;
  description: string;
}

export class Diagram {
  readonly svg: SVGSVGElement;
  readonly #run: Run;
  readonly #nodes = new Map<number, SVGGElement>();
  /** The lines of text of each node that is a button. */
  readonly #buttonLines = new Map<number, Element[]>();
  readonly #edges: SVGGElement[];
  readonly #overlay = createSvgElement('g', {'aria-hidden': true});

  constructor(run: Run, image: DiagramImage, onSelect: (node: number) => void) {
    this.#run = run;
    const parsed = new DOMParser().parseFromString(image.svg, 'image/svg+xml');
    const svg = findElement<SVGSVGElement>(parsed, 'svg');
    this.svg = setAttributes(svg, {role: 'group', 'aria-label': image.description});
    findElement(this.svg, '.background').remove();
    this.svg.append(this.#overlay);
    this.#edges = [...this.svg.querySelectorAll<SVGGElement>('.edge')];
    for (const element of this.svg.querySelectorAll<SVGGElement>('.node')) {
      const node = Number(element.dataset.node);
      const {name, routerSource} = run.getNode(node);
      this.#nodes.set(node, element);
      element.dataset.name = name;
      element.onclick = () => onSelect(node);
      if (element.matches('.start, .end') && !routerSource) continue;
      element.append(createSvgElement('title', {}, name));
      element.setAttribute('role', 'button');
      const lines = [...element.querySelectorAll(':scope > text')];
      this.#buttonLines.set(node, lines);
      // Without spaces, assistive technology reads the lines as one word.
      for (const line of lines) line.after(' ');
    }
  }

  isButton(node: number): boolean {
    return this.#buttonLines.has(node);
  }

  focusNode(node: number): void {
    this.#nodes.get(node)?.focus();
  }

  getCenter(node: number): Point | undefined {
    const element = this.#nodes.get(node);
    return element && getNodeCenter(element);
  }

  /** `duration` is that of the edge animation in milliseconds, or 0 for none. */
  render(index: number, hideRoute: boolean, duration: number): void {
    const history = this.#run.getHistory(index);
    setContent(this.#overlay);
    this.#renderNodes(index, hideRoute, history);
    const edges = hideRoute ? [] : this.#run.getFrame(index).edges;
    const candidates = hideRoute ? [] : this.#run.getCandidateEdges(index);
    for (const [edge, element] of this.#edges.entries()) {
      const isTaken = edges.includes(edge);
      const isCandidate = candidates.includes(edge);
      toggleClasses(element, {
        visited: history.takenEdges.has(edge),
        lit: isTaken,
        rejected: isCandidate && !isTaken,
      });
      if (isCandidate && candidates.length < MAX_EDGE_MARKERS)
        this.#addMarker(isTaken ? 'finished' : 'failed', getEdgeMarkerPosition(element));
      if (isTaken && duration) this.#animateEdge(element, duration);
    }
  }

  #renderNodes(index: number, hideRoute: boolean, history: History): void {
    const run = this.#run;
    const {ending} = run.trace;
    const {group, edges, unfinished = false} = run.getFrame(index);
    const endingKind = hideRoute ? null : run.getEndingKind(index);
    const litNodes = new Set([...run.getVisitedNodes(index), group]);
    const targets = hideRoute ? [] : run.getTargets(edges);
    const nextNodes = new Set(endingKind === 'paused' ? ending.next : targets);
    const failedNodes = new Set<number | undefined>(run.getFailedNodes(index));
    if (endingKind === 'failed' && unfinished && litNodes.has(ending.node))
      failedNodes.add(ending.node);

    for (const [node, element] of this.#nodes) {
      const {kind, maxCount} = run.getNode(node);
      const visitCount = history.visitCounts.get(node) ?? 0;
      const lit = litNodes.has(node);
      const failed = failedNodes.has(node);
      toggleClasses(element, {
        lit,
        failed,
        visited: visitCount > 0,
        next: nextNodes.has(node) && !lit,
        reached: endingKind === 'finished' && node === END_NODE,
        active: endingKind === 'running' && lit && unfinished,
      });
      const badge = visitCount > 999 ? `${Math.floor(visitCount / 1000)}k` : `${visitCount}`;
      setText(element.querySelector('.badge text'), failed ? '!' : badge);
      if (kind === 'loop') {
        const note = `Loop: ${history.loopCounts.get(node) ?? 0} of ${maxCount}`;
        setText(element.querySelector('.note:last-of-type'), note);
      }
      const lines = this.#buttonLines.get(node);
      if (lines) {
        // Voice control matches the visible text, so the accessible name starts with all of it.
        const text = lines.map((line) => line.textContent).join(' ');
        const status = `${badge} visit${visitCount === 1 ? '' : 's'}${failed ? ', failed' : ''}`;
        element.ariaLabel = `${text}, ${status}. Show its code`;
        element.tabIndex = lit || this.#nodes.size < MAX_TAB_STOPS ? 0 : -1;
      }
      if (endingKind === 'paused' && nextNodes.has(node))
        this.#addMarker('paused', getNodeCorner(element));
    }
  }

  #addMarker(icon: IconName, {x, y}: Point): void {
    this.#overlay.append(
      createSvgElement(
        'g',
        {class: `marker marker-${icon}`, transform: `translate(${x} ${y})`},
        createSvgElement('circle', {r: 8}),
        createSvgElement('path', {d: ICON_PATHS[icon], transform: 'scale(.7) translate(-8 -8)'}),
      ),
    );
  }

  #animateEdge(edge: SVGGElement, duration: number): void {
    const particle = createSvgElement('circle', {class: 'particle', r: 6.5, opacity: 0});
    particle.style.offsetPath = `path('${findElement(edge, 'path').getAttribute('d')}')`;
    this.#overlay.append(particle);
    particle.animate(
      {offsetDistance: ['0%', '100%'], opacity: [1, 1]},
      {delay: duration / 2, duration: duration / 2, easing: 'ease-in-out'},
    );
  }
}

export function decodeImage({src, alt}: HTMLImageElement): DiagramImage {
  const binary = atob(src.slice(src.indexOf(',') + 1));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  return {svg: new TextDecoder().decode(bytes), description: alt};
}

function toggleClasses(element: Element, classes: Record<string, boolean>): void {
  for (const [name, isPresent] of Object.entries(classes))
    element.classList.toggle(name, isPresent);
}

/** Skips an unchanged text, which would trigger a layout of the SVG. */
function setText(element: Element | null, text: string): void {
  if (element && element.textContent !== text) element.textContent = text;
}
