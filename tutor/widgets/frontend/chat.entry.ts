/** The browser's half of chat_widget.py. */

import type {RenderProps} from '@anywidget/types';
import {Channel, type View} from './channel.ts';
import {addButton, addElement, addRoot, setEnabled, setMarkup} from './elements.ts';

const SPEAKERS = {agent: 'Agent', caller: 'You', system: 'Outside system'};
const PLACEHOLDERS = {
  caller: 'Type a reply and press Enter',
  system: 'Answer as field=value, field=value',
  ended: 'The call has ended',
};

interface ChatView extends View {
  startRevision: string; // of a new call
  mode: keyof typeof PLACEHOLDERS;
  lines: [speaker: keyof typeof SPEAKERS, text: string][];
  facts: Record<string, string>;
  notes: string[];
  error: string;
  diagram: string;
}

function render({model, el}: RenderProps): void {
  const channel = new Channel<ChatView>(model);
  const root = addRoot(el, 'tutor-chat');
  channel.onDisconnect(() => root.remove());
  const conversation = addElement(root, 'div', {className: 'conversation'});
  const diagram = addElement(root, 'div', {className: 'diagram'});
  const transcript = addElement(conversation, 'div', {
    className: 'transcript',
    role: 'log',
    tabIndex: 0,
    ariaLabel: 'Call',
  });
  const controls = addElement(conversation, 'div', {className: 'controls'});
  const label = addElement(controls, 'label');
  const speaker = addElement(label, 'span');
  const input = addElement(label, 'input', {type: 'text', autocomplete: 'off', dir: 'auto'});
  const sendButton = addButton(controls, 'Send', sendReply);
  sendButton.className = 'primary';
  addButton(controls, 'New call', () => {
    if (startRevision) return;
    channel.send('new_call');
    startRevision = channel.view.startRevision;
  });
  const status = addElement(conversation, 'div', {className: 'status'});

  // Set from the click on New call until that call is shown. A reply typed meanwhile is for it.
  let startRevision = '';

  function sendReply(): void {
    if (!input.value.trim() || (channel.view.mode === 'ended' && !startRevision)) return;
    channel.send('reply', {text: input.value, revision: startRevision || channel.view.revision});
    input.value = '';
  }

  controls.addEventListener('click', () => input.focus());
  input.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && !event.isComposing) sendReply();
  });

  channel.subscribe((view) => {
    if (view.startRevision !== startRevision || !channel.isPending) startRevision = '';
    drawTranscript(transcript, view);
    drawStatus(status, view);
    setMarkup(diagram, view.diagram);
    speaker.textContent = view.mode === 'system' ? 'System' : 'You';
    input.placeholder = PLACEHOLDERS[view.mode];
    setEnabled(sendButton, view.mode !== 'ended');
  });
}

function drawTranscript(transcript: HTMLElement, view: ChatView): void {
  transcript.replaceChildren();
  const lines = addElement(transcript, 'div');
  for (const [speaker, text] of view.lines) {
    const line = addElement(lines, 'div', {className: `line ${speaker}`});
    addElement(line, 'small', {textContent: SPEAKERS[speaker]});
    addElement(line, 'span', {textContent: text, dir: 'auto'});
  }
  transcript.scrollTop = 0; // the end, as the column is reversed
}

function drawStatus(status: HTMLElement, view: ChatView): void {
  status.replaceChildren();
  if (view.error) {
    addElement(status, 'p', {className: 'error', role: 'alert', textContent: view.error});
  }
  const facts = addElement(status, 'dl');
  for (const [name, text] of Object.entries(view.facts)) {
    addElement(facts, 'dt', {textContent: name});
    addElement(facts, 'dd', {className: name.toLowerCase(), textContent: text});
  }
  for (const note of view.notes) addElement(status, 'p', {textContent: note});
}

export default {render};
