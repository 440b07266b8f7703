/** Keyboard shortcuts. They work whichever control has the focus, except a box for text. */
import { element } from "./hud.js";

export const isTyping = ({ target }: KeyboardEvent): boolean =>
  target instanceof HTMLInputElement && target.type === "password";

/** In a layout with other letters, such as Russian, a shortcut goes by the key's place. */
export const letterOf = ({ key, code }: KeyboardEvent): string =>
  (/^[ -~]/.test(key) ? key : code.replace("Key", "")).toLowerCase();

/** Keeps a key from a slider or a list, which would otherwise change with it. */
export function takeKey(event: KeyboardEvent): void {
  event.preventDefault();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

export function onKey(code: string, action: () => void, repeats = false): void {
  addEventListener("keydown", (event) => {
    if (event.code !== code || event.ctrlKey || event.metaKey || isTyping(event)) return;
    takeKey(event);
    if (repeats || !event.repeat) action();
  });
}

/** Ties a checkbox to a key and to what it switches. */
export function toggle(id: string, code: string, apply: (on: boolean) => void): void {
  const box = element(id, HTMLInputElement);
  box.addEventListener("change", () => apply(box.checked));
  onKey(code, () => box.click());
  if (box.checked) apply(true);
}
