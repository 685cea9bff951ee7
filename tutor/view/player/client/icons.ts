import {createButton, createSvgElement, setAttributes} from './dom.ts';

export const ICON_PATHS = {
  play: 'M5.5 3.5v9l7.5-4.5z',
  pause: 'M5 3.5h1v9H5zM10 3.5h1v9h-1z',
  replay: 'M3.2 9A5 5 0 1 0 4 4.8M3 2.5v3h3',
  back: 'M10 3.5 5.5 8l4.5 4.5',
  forward: 'M6 3.5 10.5 8 6 12.5',
  finished: 'M3.5 8.5l3 3 6-7',
  failed: 'M4 4l8 8M12 4l-8 8',
  paused: 'M5.5 4v8M10.5 4v8',
  running: 'M8 3a5 5 0 1 1-5 5',
  zoomIn: 'M8 3.5v9M3.5 8h9',
  zoomOut: 'M3.5 8h9',
  fit: 'M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3',
};
export type IconName = keyof typeof ICON_PATHS;

export function isIconName(name: string): name is IconName {
  return name in ICON_PATHS;
}

export function createIcon(name: IconName): SVGElement {
  const attributes = {class: `icon icon-${name}`, viewBox: '0 0 16 16', 'aria-hidden': true};
  return createSvgElement('svg', attributes, createSvgElement('path', {d: ICON_PATHS[name]}));
}

export function createIconButton(name: IconName, label: string, onClick: () => void): HTMLElement {
  const button = createButton('.round', onClick, createIcon(name));
  return setAttributes(button, {'aria-label': label, title: label});
}
