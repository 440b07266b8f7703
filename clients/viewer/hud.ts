/** The page's text and controls. Everything is set as text, never as markup. */

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

type Figure =
  "status" | "triangles" | "chunks" | "bytes" | "latency" | "revision" | "camera" | "cursor";

export function show(figure: Figure, text: string): void {
  element(figure, HTMLElement).textContent = text;
}

let noticeTimer: number | undefined;

export function notice(text: string, seconds = 6): void {
  const panel = element("notice", HTMLElement);
  panel.textContent = text;
  panel.hidden = false;
  clearTimeout(noticeTimer);
  if (seconds < Infinity)
    noticeTimer = window.setTimeout(() => (panel.hidden = true), seconds * 1000);
}

export const report = (error: Error): void => notice(error.message);

export const formatPoint = (point: readonly number[]): string =>
  point.map((at) => at.toFixed(1)).join(", ");

export const isTyping = (event: KeyboardEvent): boolean =>
  event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement;

/** Ties a checkbox to a key and to what it switches. */
export function toggle(id: string, code: string, apply: (on: boolean) => void): void {
  const box = element(id, HTMLInputElement);
  box.addEventListener("change", () => apply(box.checked));
  addEventListener("keydown", (event) => {
    if (event.code === code && !event.repeat && !isTyping(event)) box.click();
  });
  apply(box.checked);
}
