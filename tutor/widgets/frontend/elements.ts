/** DOM helpers for the widgets. */

export function addElement<Tag extends keyof HTMLElementTagNameMap>(
  parent: Element,
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
): HTMLElementTagNameMap[Tag] {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** The widget's outermost element. Keys pressed inside it never reach JupyterLab's shortcuts. */
export function addRoot(parent: Element, className: string): HTMLElement {
  const root = addElement(parent, 'div', {
    className: `tutor-widget ${className} mathjax_ignore tex2jax_ignore`,
    tabIndex: -1, // a click anywhere in the widget keeps the focus in it
  });
  root.dataset.lmSuppressShortcuts = 'true';
  // The notebook has key listeners besides its shortcuts, which move the focus to the cell.
  root.addEventListener('keydown', (event) => event.stopPropagation());
  return root;
}

/** A button that acts once for a double click or a held key, however quickly the kernel replies. */
export function addButton(parent: Element, label: string, act: () => void): HTMLButtonElement {
  const button = addElement(parent, 'button', {type: 'button', textContent: label});
  button.addEventListener('click', (event) => {
    if (event.detail <= 1 && button.ariaDisabled !== 'true') act();
  });
  button.addEventListener('keydown', (event) => {
    if (event.repeat && event.key === 'Enter') event.preventDefault();
  });
  return button;
}

/** Unlike `disabled`, this keeps the focus, which would otherwise return to the notebook. */
export function setEnabled(element: HTMLElement, isEnabled: boolean): void {
  element.ariaDisabled = String(!isEnabled);
}

/** Show markup that the kernel rendered. Unlike `innerHTML`, this runs the player's script. */
export function setMarkup(element: Element, html: string): void {
  element.replaceChildren(document.createRange().createContextualFragment(html));
}
