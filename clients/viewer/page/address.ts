/** The settings after the `#` of the page's address. docs/viewer.md lists them. */
import type { Vec3 } from "../../src/index.js";
import { notice } from "./hud.js";

export interface Address {
  at?: Vec3;
  look?: [left: number, up: number];
  radius?: [number];
  near?: [number];
  center?: Vec3;
}

const FORMS: Record<keyof Address, string> = {
  at: "X,Y,Z",
  look: "LEFT,UP",
  radius: "METRES",
  near: "METRES",
  center: "X,Y,Z",
};

const isSetting = (name: string): name is keyof Address => Object.hasOwn(FORMS, name);

/** Returns the numbers, or what is wrong with them. */
function parse(name: keyof Address, text: string): number[] | string {
  const numbers = text.split(",").map((part) => (part.trim() ? Number(part) : NaN));
  if (numbers.length !== FORMS[name].split(",").length || !numbers.every(Number.isFinite))
    return `${name} must be ${name}=${FORMS[name]}`;
  if (name === "radius" && Math.min(...numbers) <= 0) return "radius must be more than 0";
  if (name === "near" && Math.min(...numbers) < 0) return "near cannot be less than 0";
  return numbers;
}

const mistakes = new Set<string>();

/** Says why a setting goes unused. Some are found only later, so it repeats those before. */
export function reportMistake(mistake: string): void {
  mistakes.add(mistake);
  notice(`Part of the address was left out: ${[...mistakes].join("; ")}.`, 20);
}

let lastAddress = location.href;

/** Only the known settings are ever written back, so no token stays in the address. */
export function writeAddress(address: Address): void {
  // Another link has been put in, and the page is about to load it.
  if (location.href !== lastAddress) return;
  const given = Object.entries(address as Record<string, number[] | undefined>);
  const settings = given.flatMap(([name, numbers]) => (numbers ? `${name}=${numbers.join()}` : []));
  // The + of 1e+21 would be read back as a space.
  history.replaceState(null, "", `${location.pathname}#${settings.join("&").replaceAll("+", "")}`);
  lastAddress = location.href;
}

export function takeAddress(): { address: Address; token?: string } {
  const settings = new URLSearchParams(`${location.search}&${location.hash.slice(1)}`);
  const address: Record<string, number[]> = {};
  for (const [name, text] of settings) {
    const unknown = `it takes only ${Object.keys(FORMS).join(", ")} and token`;
    const value = isSetting(name) ? parse(name, text) : unknown;
    if (typeof value !== "string") address[name] = value;
    else if (name !== "token") reportMistake(value);
  }
  writeAddress(address);
  return { address, token: settings.get("token") || undefined };
}
