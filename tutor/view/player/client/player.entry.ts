// Inside a player or a comparison, the script starts that one. Elsewhere, it starts all on the page.

import {decodeImage} from './diagram.ts';
import {findElement} from './dom.ts';
import {Player} from './player.ts';

function startPlayer(host: HTMLElement): Player | undefined {
  const json = host.querySelector('script[type="application/json"]')?.textContent;
  if (!json || host.shadowRoot) return undefined;
  return new Player(host, JSON.parse(json), decodeImage(findElement(host, 'img')));
}

function startComparison(comparison: Element): void {
  const hosts = [...comparison.querySelectorAll<HTMLElement>('.tutor-player')];
  const [before, after] = hosts.map(startPlayer);
  if (!before || !after) return;
  before.linkedPlayer = after;
  after.linkedPlayer = before;
}

function startAllPlayers(): void {
  document.querySelectorAll('.tutor-comparison').forEach(startComparison);
  document.querySelectorAll<HTMLElement>('.tutor-player').forEach(startPlayer);
}

const parent = document.currentScript?.parentElement;
if (parent?.matches('.tutor-player')) startPlayer(parent);
else if (parent?.matches('.tutor-comparison')) startComparison(parent);
else if (document.readyState === 'loading') addEventListener('DOMContentLoaded', startAllPlayers);
else startAllPlayers();
