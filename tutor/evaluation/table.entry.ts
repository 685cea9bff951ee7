// Opens the run of the clicked button in the player, below the results table that table.py renders.

interface ArchiveEntry {
  html: string;
  reasons?: string[];
}

async function decompressLines(base64: string): Promise<string[]> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return (await new Response(stream).text()).split('\n');
}

/** Unlike with innerHTML, the fragment's scripts run when it is inserted. */
function parseHtml(html: string): DocumentFragment {
  return document.createRange().createContextualFragment(html);
}

function startTable(root: HTMLElement): void {
  const archive = root.querySelector('script[type="application/gzip"]')?.textContent;
  const caption = root.querySelector('.caption');
  const panel = root.querySelector('.selected-run');
  if (!archive || !caption || !panel) return;
  let lines: Promise<string[]> | undefined;

  const readEntry = async (lineNumber: number): Promise<ArchiveEntry> => {
    lines ??= decompressLines(archive);
    return JSON.parse((await lines)[lineNumber] ?? '');
  };

  const openRun = async (button: HTMLButtonElement): Promise<void> => {
    const [script, run] = await Promise.all([readEntry(0), readEntry(Number(button.dataset.line))]);
    root.querySelector('button[aria-current]')?.removeAttribute('aria-current');
    button.setAttribute('aria-current', 'true');
    const exampleName = button.closest('tr')?.cells[0]?.textContent;
    const heading = `${exampleName}: ${button.getAttribute('aria-label')}.`;
    caption.textContent = [heading, ...(run.reasons ?? [])].join('\n');
    panel.replaceChildren(parseHtml(run.html));
    panel.firstElementChild?.append(parseHtml(script.html));
  };

  for (const button of root.querySelectorAll<HTMLButtonElement>('button[data-line]')) {
    button.disabled = false;
    button.addEventListener('click', () => openRun(button));
    caption.textContent = 'Click a run to open it in the player.';
  }
}

const root = document.currentScript?.parentElement;
if (root) startTable(root);
