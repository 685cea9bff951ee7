/** The browser's half of form.py. It holds the user's drafts until a button submits them. */

import {addElement} from './elements.ts';

interface ControlView {
  name: string;
  label: string;
  kind: 'text' | 'lines' | 'code' | 'readonly' | 'checkbox' | 'dropdown';
  value: string | number | boolean;
  options?: string[];
  placeholder?: string;
}

export interface FormView {
  controls: ControlView[];
  invalidName: string;
}

type ControlElement = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
type ControlValue = ControlView['value'];

export class Form {
  readonly element = Object.assign(document.createElement('div'), {className: 'form'});
  readonly #controls = new Map<string, [ControlElement, initialValue: ControlValue]>();

  constructor(view: FormView | null) {
    for (const control of view?.controls ?? []) {
      const element = addControl(this.element, control);
      // Read back, since a text area normalizes line endings.
      this.#controls.set(control.name, [element, readValue(element)]);
    }
  }

  /** The values that differ from the initial ones, by control name. */
  getEdits(): Record<string, ControlValue> {
    return Object.fromEntries(
      [...this.#controls]
        .filter(([, [element, initialValue]]) => readValue(element) !== initialValue)
        .map(([name, [element]]) => [name, readValue(element)]),
    );
  }

  markInvalid(view: FormView | null): void {
    for (const [name, [element]] of this.#controls) {
      element.ariaInvalid = String(name === view?.invalidName);
    }
  }
}

function addControl(form: HTMLElement, control: ControlView): ControlElement {
  const label = addElement(form, 'label');
  addElement(label, 'span', {textContent: control.label});
  const ariaLabel = control.label;
  if (control.kind === 'checkbox') {
    return addElement(label, 'input', {type: 'checkbox', checked: Boolean(control.value)});
  }
  if (control.kind === 'dropdown') {
    const select = addElement(label, 'select', {ariaLabel});
    for (const text of control.options ?? []) select.add(new Option(text));
    select.selectedIndex = Number(control.value);
    return select;
  }
  const textArea = addElement(label, 'textarea', {
    ariaLabel,
    className: control.kind,
    value: String(control.value),
    rows: Math.min(8, String(control.value).split('\n').length),
    placeholder: control.placeholder ?? '',
    readOnly: control.kind === 'readonly',
    spellcheck: false,
  });
  textArea.addEventListener('keydown', (event) => {
    // People press Enter to confirm a value, and a line break would become part of it.
    const isPlainEnter = event.key === 'Enter' && !event.shiftKey && !event.isComposing;
    if (isPlainEnter && control.kind === 'text') event.preventDefault();
  });
  return textArea;
}

function readValue(element: ControlElement): ControlValue {
  if (element instanceof HTMLSelectElement) return element.selectedIndex;
  return element instanceof HTMLInputElement ? element.checked : element.value;
}
