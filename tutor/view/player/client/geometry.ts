// Positions in the diagram's SVG coordinates.

import {findElement} from './dom.ts';

export interface Point {
  x: number;
  y: number;
}

export function getNodeCenter(node: SVGGElement): Point {
  const {e: x, f: y} = node.transform.baseVal.getItem(0).matrix;
  return {x, y};
}

export function getNodeCorner(node: SVGGElement): Point {
  const {x, y} = getNodeCenter(node);
  const rect = findElement<SVGRectElement>(node, 'rect');
  return {x: x + rect.x.baseVal.value + 3, y: y + rect.y.baseVal.value + 1};
}

/** Left of the edge's label, or near the start of an edge that has none. */
export function getEdgeMarkerPosition(edge: SVGGElement): Point {
  const label = edge.querySelector('rect');
  if (label) {
    const {x, y, height} = label;
    return {x: x.baseVal.value - 3, y: y.baseVal.value + height.baseVal.value / 2};
  }
  const path = findElement<SVGPathElement>(edge, 'path');
  return path.getPointAtLength(Math.min(34, path.getTotalLength() / 2));
}
