/** Says what the ground's colours mean: the materials, or the levels. */
import type { Color, Info } from "../../src/index.js";
import { colorOfLevel } from "../draw/palette.js";
import { element, formatMetres, show } from "./hud.js";

export const cssOf = (color: Color): string => `rgb(${color.join()})`;

function createRow([label, color]: [string, Color]): HTMLElement {
  const swatch = document.createElement("i");
  swatch.style.background = cssOf(color);
  const row = document.createElement("li");
  row.append(swatch, label);
  return row;
}

const materialRows = ({ materials }: Info): [string, Color][] =>
  Object.entries(materials).map(([name, { color }]) => [name, color]);

const levelRows = ({ cell_size, max_lod }: Info): [string, Color][] =>
  Array.from({ length: max_lod + 1 }, (_, lod) => [
    `${lod}: cells of ${formatMetres(cell_size * 2 ** lod)}`,
    colorOfLevel(lod),
  ]);

export function showLegend(info: Info): void {
  const byLevel = element("levels", HTMLInputElement).checked;
  show("legend-title", byLevel ? "Levels" : "Materials");
  element("colors").replaceChildren(...(byLevel ? levelRows : materialRows)(info).map(createRow));
  if (byLevel) element("legend", HTMLDetailsElement).open = true;
}
