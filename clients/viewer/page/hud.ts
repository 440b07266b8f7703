/** The page's text. Everything is set as text, never as markup. */

export function element(id: string): HTMLElement;
export function element<T extends HTMLElement>(id: string, type: new () => T): T;
export function element(id: string, type: new () => HTMLElement = HTMLElement): HTMLElement {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

export function show(id: string, text: string): void {
  const target = element(id);
  if (target.textContent !== text) target.textContent = text;
}

/** Shows a panel with the text, or hides it if there is none. */
export function showPanel(id: string, text?: string): void {
  show(id, text ?? "");
  element(id).toggleAttribute("hidden", !text);
}

let noticeTimer: number | undefined;

export function notice(text: string, seconds = 6): void {
  showPanel("notice", text);
  clearTimeout(noticeTimer);
  if (seconds < Infinity) noticeTimer = window.setTimeout(showPanel, seconds * 1000, "notice");
}

export const report = (error: Error): void => notice(error.message);

export const formatPoint = (point: readonly number[]): string =>
  point.map((at) => at.toFixed(1)).join(", ");

export const formatMetres = (metres: number): string =>
  `${metres.toLocaleString("en", { maximumSignificantDigits: 4 })} m`;
