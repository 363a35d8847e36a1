// A panel as Plotly's data and layout. Plotly draws it at rest, and gives it hover, zoom and 3-D.

import { RING_WIDTH, dashOf, shareOnScale, sizeOf } from "./marks.js";
import { along, ticksOf } from "./scales.js";
import { BOX, MARKED } from "./surface.js";

// Plotly reads tags in any text, and %{…} in a template.
const plain = (text) => text.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const SYMBOLS = { dot: "circle", ring: "circle-open", cross: "x-thin" };
const stopsOf = (colours) => colours.map((colour, index) => [index / (colours.length - 1), colour]);

function rowsOf(grid, convert) {
  const cells = Array.from(grid.z, convert);
  return Array.from(grid.y, (_, row) =>
    cells.slice(row * grid.x.length, (row + 1) * grid.x.length),
  );
}

function seriesTrace(series, panel, theme) {
  const [color, size] = [theme.colour(series.colour), sizeOf(series)];
  const place = series.hover.length
    ? "%{text}<br>"
    : panel.x.ticks.length
      ? ""
      : "x = %{x:.7~g}<br>";
  const shared = {
    ...{ x: series.x, y: series.y, name: plain(series.name), opacity: series.opacity },
    text: series.hover.map(plain),
    textposition: series.kind === "bars" ? "none" : undefined,
    hovertemplate: `<b>${plain(series.name)}</b><br>${place}y = %{y:.6~g}<extra></extra>`,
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
  const hover = (value, index) => {
    const cell = { x: index % grid.x.length, y: Math.floor(index / grid.x.length) };
    const numeric = ["x", "y"].filter((name) => !panel[name].ticks.length);
    const lines = numeric.map((name) => [panel[name].label, grid[name][cell[name]]]);
    lines.push([grid.scale.label, value]);
    const texts = lines.map(([label, number]) =>
      plain(`${label}: ${Number(number.toPrecision(4))}`),
    );
    return [...texts, plain(grid.mark_names[grid.marks?.[index] - 1] ?? "")].join("<br>");
  };
  return {
    x: Array.from(grid.x, along(panel.x)),
    y: Array.from(grid.y, along(panel.y)),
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
    const { x, y } = panel.grid;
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

export function surfacePlot(panel, width, height, camera, theme) {
  const { grid } = panel;
  const surface = {
    ...gridTrace(panel, theme),
    type: "surface",
    lighting: { ambient: 0.8, diffuse: 0.25 },
    cmin: -0.1,
    cmax: 1,
  };
  const share = shareOnScale(grid.scale);
  // Marked cells get a colour value below the scale, where it is grey.
  surface.surfacecolor = rowsOf(grid, (value, index) =>
    grid.marks?.[index] ? -0.1 : share(value),
  );
  surface.colorscale = [
    [0, MARKED],
    ...surface.colorscale.map(([at, colour]) => [Math.min(1, (at + 0.1) / 1.1), colour]),
  ];
  const axis = (source, range, place = (at) => at) => {
    const ticks = ticksOf(source, range, 4);
    return {
      range,
      title: { text: source === grid.scale ? "" : plain(source.label) },
      tickvals: ticks.map(([at]) => place(at)),
      ticktext: ticks.map(([, text]) => text),
      ...{ gridcolor: theme.colour("grey"), zeroline: false, showspikes: false },
    };
  };
  const [low, high] = grid.scale.range.map(along(grid.scale));
  const scene = {
    xaxis: axis(panel.x, [surface.x[0], surface.x.at(-1)]),
    yaxis: axis(panel.y, [surface.y[0], surface.y.at(-1)]),
    zaxis: { ...axis(grid.scale, [low, high], (at) => (at - low) / (high - low)), range: [0, 1] },
    aspectratio: { ...BOX },
    camera: structuredClone(camera),
  };
  const margin = { l: 0, r: 0, b: 0, t: 2 * theme.size };
  return {
    data: [surface],
    layout: { ...sharedLayout(width, height, theme), margin, scene, uirevision: 1 },
  };
}
