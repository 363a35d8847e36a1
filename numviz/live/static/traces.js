// A panel as Plotly's data and layout. Plotly draws it at rest, and gives it hover, zoom and 3-D.

import { RING_WIDTH, dashOf, shareOnScale, sizeOf } from "./marks.js";
import { BOX } from "./orbit.js";
import { along, equalsText } from "./scales.js";
import { cellsOf, colourOfCell } from "./surface.js";
import { labelOf } from "./words.js";

// Plotly reads tags in any text, and %{…} in a template.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const SYMBOLS = { dot: "circle", ring: "circle-open", cross: "x-thin" };
const stopsOf = (colours) => colours.map((colour, index) => [index / (colours.length - 1), colour]);

const LIGHTING = { ambient: 0.72, diffuse: 0.42, specular: 0.06, roughness: 0.7, fresnel: 0.05 };
// Marked cells float this far over the surface, as a share of its height.
const LIFT = 0.006;

/** Plotly has no symmetric-log axis, so it gets places along a linear one. */
const forPlotly = (axis, values) => (axis.symlog ? values.map(along(axis)) : values);

function hoverLine(axis, name, value) {
  const category = axis.ticks.find(([at]) => at === value);
  return plain(category ? category[1] : `${axis.label || name} ${equalsText(value)}`);
}

function rowsOf(grid, convert) {
  const cells = Array.from(grid.z, convert);
  return Array.from(grid.y, (_, row) =>
    cells.slice(row * grid.x.length, (row + 1) * grid.x.length),
  );
}

function seriesTrace(series, panel, theme) {
  const [color, size] = [theme.colour(series.colour), sizeOf(series)];
  const hover = (x, index) => {
    const place = series.hover.length ? plain(series.hover[index]) : hoverLine(panel.x, "x", x);
    return `${place}<br>${hoverLine(panel.y, "y", series.y[index])}`;
  };
  const name = plain(labelOf(series));
  const shared = {
    ...{ x: forPlotly(panel.x, series.x), y: forPlotly(panel.y, series.y) },
    ...{ name, opacity: series.opacity, text: Array.from(series.x, hover) },
    textposition: series.kind === "bars" ? "none" : undefined,
    hovertemplate: `<b>${name}</b><br>%{text}<extra></extra>`,
  };
  if (series.kind === "bars")
    return { ...shared, type: "bar", width: size, marker: { color, line: { width: 0 } } };
  if (series.kind === "points") {
    const line = { color, width: series.marker === "dot" ? 0 : RING_WIDTH };
    return {
      ...shared,
      mode: "markers",
      marker: { color, size, line, symbol: SYMBOLS[series.marker] },
    };
  }
  const dash =
    dashOf(series)
      .map((length) => `${length}px`)
      .join(",") || "solid";
  return { ...shared, mode: "lines", line: { color, dash, width: size } };
}

function gridTrace(panel, theme) {
  const { grid } = panel;
  const [columns, rows] = ["x", "y"].map((name) =>
    Array.from(grid[name], (value) => hoverLine(panel[name], name, value)),
  );
  const hover = (value, index) => {
    const mark = plain(grid.mark_names[grid.marks?.[index] - 1] ?? "");
    const [column, row] = [index % grid.x.length, Math.floor(index / grid.x.length)];
    return [columns[column], rows[row], hoverLine(grid.scale, "value", value), mark].join("<br>");
  };
  return {
    z: rowsOf(grid, shareOnScale(grid.scale)),
    text: rowsOf(grid, hover),
    ...{ hoverinfo: "text", showscale: false, colorscale: stopsOf(theme.scales[grid.colours]) },
  };
}

function sharedLayout(width, height, theme) {
  const font = { family: theme.font, size: theme.size, color: theme.text };
  const hoverlabel = { font, bgcolor: theme.background, bordercolor: theme.colour("grey") };
  const clear = "rgba(0,0,0,0)";
  return {
    width,
    height,
    font,
    hoverlabel,
    showlegend: false,
    paper_bgcolor: clear,
    plot_bgcolor: clear,
  };
}

/** The canvas draws the axes, so Plotly's are hidden and only fix where the data goes. */
export function flatPlot(panel, series, box, theme) {
  const axis = (name) => ({
    visible: false,
    range: [...box.ranges[name]],
    type: panel[name].log ? "log" : "linear",
  });
  const data = series.map((one) => seriesTrace(one, panel, theme));
  if (panel.grid) {
    const [x, y] = ["x", "y"].map((name) => forPlotly(panel[name], panel.grid[name]));
    data.unshift({ ...gridTrace(panel, theme), type: "heatmap", x, y, zmin: 0, zmax: 1 });
  }
  const margin = {
    l: box.left,
    t: box.top,
    r: box.width - box.left - box.across,
    b: box.height - box.top - box.up,
  };
  const layout = {
    ...sharedLayout(box.width, box.height, theme),
    ...{ margin, xaxis: axis("x"), yaxis: axis("y"), barmode: "overlay", hovermode: "closest" },
    // On a touch screen a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  return { data, layout };
}

/** The cells that do not have the scale's colour, as a skin over the surface. */
function skinOf(grid, x, y, theme) {
  const z = Array.from(grid.z, shareOnScale(grid.scale));
  const cells = cellsOf(grid).filter(
    ({ corners, isClipped }) => isClipped || grid.marks?.[corners[0]],
  );
  const corner = (first, second) =>
    cells.flatMap(({ corners }) => [corners[first], corners[second]]);
  const colours = cells.map(
    (cell) => `rgb(${colourOfCell(cell, grid, z[cell.corners[0]], theme)})`,
  );
  const skin = {
    x: z.map((_, index) => x[index % x.length]),
    y: z.map((_, index) => y[Math.floor(index / x.length)]),
    z: z.map((share) => (share || 0) + LIFT),
    ...{ i: corner(0, 0), j: corner(1, 2), k: corner(2, 3) },
    facecolor: colours.flatMap((colour) => [colour, colour]),
  };
  return cells.length ? [{ ...skin, type: "mesh3d", flatshading: true }] : [];
}

/** In shares of the box. The canvas writes the words, and turns the surface. */
export function surfacePlot(panel, sides, { width, height, top, camera }, theme) {
  const { grid } = panel;
  const [x, y] = ["x", "y"].map((name) => Array.from(grid[name], sides[name].share));
  const unlined = { highlight: false };
  const surface = {
    ...gridTrace(panel, theme),
    ...{ x, y, type: "surface", cmin: 0, cmax: 1, lighting: LIGHTING },
    contours: { x: unlined, y: unlined, z: unlined },
  };
  const hover = {
    text: surface.text.flat(),
    hoverinfo: "text",
    lighting: { ambient: 0.95, diffuse: 0.15 },
  };
  const axis = (name) => ({
    range: [0, name === "z" ? 1 + 2 * LIFT : 1],
    tickvals: sides[name].ticks.map(([at]) => at),
    ...{ title: { text: "" }, showticklabels: false, showspikes: false },
    ...{ gridcolor: theme.wall, zeroline: false },
  });
  const scene = {
    ...{ xaxis: axis("x"), yaxis: axis("y"), zaxis: axis("z") },
    ...{ aspectratio: { ...BOX }, camera, dragmode: false },
  };
  return {
    data: [surface, ...skinOf(grid, x, y, theme).map((skin) => ({ ...skin, ...hover }))],
    layout: { ...sharedLayout(width, height, theme), margin: { l: 0, r: 0, b: 0, t: top }, scene },
  };
}
