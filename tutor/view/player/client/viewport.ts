// Pan and zoom. A wheel event without Ctrl or Meta scrolls the page.

import {createElement} from './dom.ts';
import {getNodeCenter, type Point} from './geometry.ts';
import {createIconButton} from './icons.ts';
import {clamp} from './numbers.ts';

// A diagram that fits only below MIN_READABLE_SCALE starts at CROPPED_SCALE.
const MIN_READABLE_SCALE = 0.62;
const CROPPED_SCALE = 0.85;
const MAX_FIT_SCALE = 1.15;
const MAX_SCALE = 3;
const ZOOM_FACTOR = 1.4;

export class Viewport {
  readonly element: HTMLElement;
  readonly diagramWidth: number;
  readonly diagramHeight: number;
  readonly #svg: SVGSVGElement;
  #center: Point;
  #bounds: DOMRectReadOnly | null = null;
  #fitScale = 1;
  #userScale: number | null = null;

  constructor(svg: SVGSVGElement) {
    const {width, height} = svg.viewBox.baseVal;
    this.#svg = svg;
    this.diagramWidth = width;
    this.diagramHeight = height;
    this.#center = {x: width / 2, y: 0};
    const zoomButtons = createElement(
      '.zoom',
      createIconButton('zoomIn', 'Zoom in', () => this.#zoomBy(ZOOM_FACTOR)),
      createIconButton('zoomOut', 'Zoom out', () => this.#zoomBy(1 / ZOOM_FACTOR)),
      createIconButton('fit', 'Fit the whole diagram', () => this.#zoomBy(0)),
    );
    this.element = createElement('.viewport', svg, zoomButtons);
    new ResizeObserver(([entry]) => {
      if (!entry?.contentRect.width) return;
      const bounds = entry.contentRect;
      this.#bounds = bounds;
      this.#fitScale = Math.min(MAX_FIT_SCALE, bounds.width / width, bounds.height / height);
      this.#updateViewBox();
    }).observe(this.element);
    this.element.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100));
    };
    this.element.addEventListener('focusin', ({target}) => {
      if (target instanceof SVGGElement && target.matches(':focus-visible'))
        this.centerOn(getNodeCenter(target));
    });
    svg.onpointermove = (event) => {
      if (event.buttons !== 1 || !this.#isZoomed || !(event.movementX || event.movementY)) return;
      // With the pointer captured, the end of a drag does not click a node.
      svg.setPointerCapture(event.pointerId);
      this.panBy(-event.movementX, -event.movementY);
    };
  }

  /** The offsets are in screen pixels. */
  panBy(offsetX: number, offsetY: number): void {
    const {x, y} = this.#center;
    this.centerOn({x: x + offsetX / this.#scale, y: y + offsetY / this.#scale});
  }

  centerOn(point: Point): void {
    this.#center = point;
    this.#updateViewBox();
  }

  get #scale(): number {
    const defaultScale = this.#fitScale < MIN_READABLE_SCALE ? CROPPED_SCALE : 0;
    return Math.max(this.#fitScale, this.#userScale ?? defaultScale);
  }

  get #isZoomed(): boolean {
    return this.#scale > this.#fitScale;
  }

  #zoomBy(factor: number): void {
    this.#userScale = Math.min(MAX_SCALE, this.#scale * factor);
    this.#updateViewBox();
  }

  #updateViewBox(): void {
    if (!this.#bounds) return;
    const width = this.#bounds.width / this.#scale;
    const height = this.#bounds.height / this.#scale;
    const x = clampCenter(this.#center.x, width, this.diagramWidth);
    const y = clampCenter(this.#center.y, height, this.diagramHeight);
    this.#center = {x, y};
    this.#svg.setAttribute('viewBox', `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    this.element.classList.toggle('zoomed', this.#isZoomed);
  }
}

function clampCenter(center: number, visibleLength: number, totalLength: number): number {
  if (visibleLength >= totalLength) return totalLength / 2;
  return clamp(center, visibleLength / 2, totalLength - visibleLength / 2);
}
