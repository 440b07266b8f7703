/** What a tab remembers through a reload. No other tab can read it. */
import { element } from "./hud.js";

export function recall<T>(name: string): T | undefined {
  const text = sessionStorage.getItem(`terraind.${name}`);
  return text === null ? undefined : (JSON.parse(text) as T);
}

export function remember(name: string, value: unknown): void {
  if (value === undefined) sessionStorage.removeItem(`terraind.${name}`);
  else sessionStorage.setItem(`terraind.${name}`, JSON.stringify(value));
}

type Setting = HTMLInputElement | HTMLSelectElement;

const isCheckbox = (control: Setting): control is HTMLInputElement => control.type === "checkbox";

/** Gives a control the value that it had before the reload, and notes each change from now on. */
export function keepSetting(id: string): void {
  const control = element(id) as Setting;
  const kept = recall<string | boolean>(id);
  const isOffered = !("options" in control) || [...control.options].some((o) => o.value === kept);
  if (isCheckbox(control)) control.checked = kept === true;
  else if (typeof kept === "string" && isOffered) control.value = kept;
  control.addEventListener("change", () =>
    remember(id, isCheckbox(control) ? control.checked : control.value),
  );
}

/** Sets a control as if the user had. */
export function change(control: Setting, value: string): void {
  control.value = value;
  control.dispatchEvent(new Event("change", { bubbles: true }));
}
