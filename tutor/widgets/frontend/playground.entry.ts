/** The browser's half of playground/panel.py. */

import type {RenderProps} from '@anywidget/types';
import {Channel, type View} from './channel.ts';
import {addButton, addElement, addRoot, setEnabled, setMarkup} from './elements.ts';
import {Form, type FormView} from './form.ts';

interface PlaygroundView extends View {
  verb: 'Run' | 'Resume' | 'Fork';
  heading: string;
  settings: FormView;
  input: FormView;
  edit: FormView | null;
  answer: FormView | null;
  nodes: [name: string, isInitiallyChecked: boolean][];
  needsApproval: boolean;
  forkPoints: [step: number, label: string][];
  selectedStep: number | null;
  status: string;
  isError: boolean;
  output: string;
}

function render({model, el}: RenderProps): void {
  const channel = new Channel<PlaygroundView>(model);
  const root = addRoot(el, 'tutor-playground');
  channel.onDisconnect(() => root.remove());
  const panel = addElement(root, 'div', {className: 'panel'});
  const screen = addElement(root, 'div', {className: 'jp-RenderedHTMLCommon'});

  const forms = addElement(panel, 'div', {className: 'forms'});
  const stateSection = addElement(forms, 'fieldset', {className: 'state'});
  const stateHeading = addElement(stateSection, 'legend');
  const side = addElement(forms, 'div', {className: 'side'});
  const settingsSection = addSection(side, 'Settings');
  const breakpointList = addElement(addSection(side, 'Pause before'), 'div', {
    className: 'breakpoints',
  });
  const inputForm = new Form(channel.view.input);
  const settingsForm = new Form(channel.view.settings);
  settingsSection.append(settingsForm.element);
  settingsSection.hidden = channel.view.settings.controls.length === 0;
  const checkboxes = new Map<string, HTMLInputElement>();
  let stateForm = inputForm;
  let answerForm = new Form(null);
  let drawnRevision: View['revision'] | undefined;
  let isRunning = false;

  const buttons = addElement(panel, 'div', {className: 'buttons'});
  const mainButton = addButton(buttons, 'Run', () => submit('run'));
  mainButton.className = 'primary';
  addButton(buttons, 'Step', () => submit('step'));
  const approvalButtons = [
    addButton(buttons, 'Approve', () => submit('approve')),
    addButton(buttons, 'Refuse', () => submit('refuse')),
  ];
  const startOverButton = addButton(buttons, 'Start over', () => submit('start_over'));
  const stepLabel = addElement(buttons, 'label', {textContent: 'Go back to'});
  const stepSelect = addElement(stepLabel, 'select', {ariaLabel: 'Go back to'});
  const status = addElement(panel, 'p');
  const output = addElement(panel, 'pre', {role: 'log', tabIndex: 0, ariaLabel: 'Printed'});

  stepSelect.addEventListener('change', () => {
    submit('go_back', {step: stepSelect.value ? Number(stepSelect.value) : null});
  });
  settingsSection.addEventListener('change', () => {
    channel.send('configure', {settings: settingsForm.getEdits()});
  });

  function submit(type: string, data: object = {}): void {
    if (isRunning) return;
    channel.send(type, {
      settings: settingsForm.getEdits(),
      state: stateForm.getEdits(),
      answer: answerForm.getEdits(),
      pauseBefore: [...checkboxes].filter(([, box]) => box.checked).map(([name]) => name),
      ...data,
    });
    isRunning = true;
    drawControls(channel.view);
  }

  function drawForms(view: PlaygroundView): void {
    if (view.revision !== drawnRevision) {
      drawnRevision = view.revision;
      stateForm = view.edit ? new Form(view.edit) : inputForm;
      answerForm = new Form(view.answer);
      stateSection.replaceChildren(stateHeading, stateForm.element, answerForm.element);
    }
    stateHeading.textContent = view.heading;
    stateForm.markInvalid(view.edit ?? view.input);
    answerForm.markInvalid(view.answer);
    settingsForm.markInvalid(view.settings);
  }

  function drawBreakpoints(view: PlaygroundView): void {
    const names = JSON.stringify(view.nodes);
    if (breakpointList.dataset.names === names) return; // a click may be under way
    breakpointList.dataset.names = names;
    breakpointList.replaceChildren();
    for (const [name, isInitiallyChecked] of view.nodes) {
      const label = addElement(breakpointList, 'label');
      const checked = checkboxes.get(name)?.checked ?? isInitiallyChecked;
      checkboxes.set(name, addElement(label, 'input', {type: 'checkbox', checked}));
      label.append(name);
    }
  }

  function drawStepOptions(view: PlaygroundView): void {
    const options = view.forkPoints.map(([step, label]) => new Option(label, String(step)));
    stepSelect.replaceChildren(new Option('—', ''), ...options);
    stepSelect.value = String(view.selectedStep ?? '');
  }

  function drawControls(view: PlaygroundView): void {
    mainButton.textContent = view.verb;
    for (const button of buttons.querySelectorAll('button')) setEnabled(button, !isRunning);
    setEnabled(startOverButton, !isRunning && view.forkPoints.length > 0);
    // Invisible rather than removed, so that no other button moves under the pointer.
    for (const button of approvalButtons) {
      if (view.needsApproval) button.classList.add('reserved');
      button.classList.toggle('unavailable', !view.needsApproval);
    }
    stateSection.disabled = isRunning;
    settingsSection.disabled = isRunning || view.edit !== null; // a run keeps its graph
    status.textContent = isRunning ? 'Running…' : view.status;
    status.className = view.isError && !isRunning ? 'error' : '';
    status.role = view.isError ? 'alert' : 'status';
    output.textContent = view.output;
    output.hidden = !view.output;
  }

  /** Redraw, and keep the focus in the widget if the element that had it is gone. */
  function keepFocus(draw: () => void): void {
    const hadFocus = root.contains(document.activeElement);
    draw();
    const focused = document.activeElement;
    const isUsable =
      root.contains(focused) &&
      !focused?.matches(':disabled') &&
      focused?.checkVisibility({visibilityProperty: true});
    if (hadFocus && !isUsable) root.focus({preventScroll: true});
  }

  channel.subscribe((view) => {
    isRunning &&= channel.isPending;
    keepFocus(() => {
      drawForms(view);
      drawBreakpoints(view);
      drawStepOptions(view);
      drawControls(view);
    });
  });
  const drawScreen = () => keepFocus(() => setMarkup(screen, model.get('screen').html ?? ''));
  model.on('change:screen', drawScreen);
  drawScreen();
}

function addSection(parent: Element, heading: string): HTMLFieldSetElement {
  const section = addElement(parent, 'fieldset');
  addElement(section, 'legend', {textContent: heading});
  return section;
}

export default {render};
