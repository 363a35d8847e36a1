// @ts-check
// Where a chart's panels go. Each has its own axes, and none is ever off to the side.

export const TRACKS = 12;
const NARROWEST = { plain: 225, surface: 330, small: 165 };
const SQUEEZED = { width: 135, height: 125 };
const LOWEST_SURFACE = 280;
/** A panel's greatest height, for its width. */
const SLIMMEST = 1.55;

/**
 * @param {number} count
 * @param {number} most
 * @returns {{columns: number, rows: number}} The fewest rows, filled as evenly as may be.
 */
function rowsOf(count, most) {
  const rows = Math.ceil(count / Math.max(1, Math.floor(most)));
  return { rows, columns: Math.ceil(count / rows) };
}

/**
 * The rows and columns that leave the panels largest in a frame that is too small for them.
 * @param {number} count
 * @param {number} width
 * @param {number} height
 * @param {boolean} isCompared Panels that are compared with each other must be of one size.
 */
function squeezed(count, width, height, isCompared) {
  const ways = [1, 2, 3, 4]
    .map((most) => rowsOf(count, Math.min(most, width / SQUEEZED.width)))
    .filter(({ rows, columns }) => !isCompared || rows * columns === count || count > 3);
  const size = (/** @type {typeof ways[0]} */ way) =>
    Math.min(width / way.columns, height / way.rows);
  return ways.reduce((best, way) => (size(way) > size(best) ? way : best));
}

/**
 * @param {{small: boolean, grid: {surface: boolean} | null}[]} panels
 * @param {{width: number, window: number, share: number, em: number, room: number}} space The
 *   chart's width, the window's height, the share of it that one row may take, and the height that
 *   all rows together may take.
 * @param {boolean} isCompared Whether the panels share an axis.
 * @returns {{size: number[], column: string}[]} Each panel's pixels, and its CSS grid column.
 */
export function arrange(panels, { width, window, share, em, room }, isCompared) {
  const smallCount = panels.filter((panel) => panel.small).length;
  const isSurface = panels.some((panel) => panel.grid?.surface);
  const fitting = width / NARROWEST[isSurface ? "surface" : "plain"];
  const small = rowsOf(smallCount, Math.min(4, width / NARROWEST.small));
  let { rows, columns } = rowsOf(panels.length - smallCount, Math.min(3, fitting));
  const across = Math.floor(width / columns);
  const tallest = window * share * (rows > 1 || smallCount ? 0.7 : 1);
  const wanted = Math.min(Math.max(across * 0.9, width * 0.55, window * 0.42), across * SLIMMEST);
  let height = Math.max(220, Math.min(wanted, tallest, 30 * em + 60));
  // Stacked panels fit a phone's screen together, above the slider that is being moved.
  if (columns === 1 && rows > 1)
    height = Math.max(180, Math.min(280, (window * 0.72) / (rows + small.rows)));
  if (isSurface) height = Math.max(LOWEST_SURFACE, Math.min(across * 0.88, window * Math.max(share, 0.66)));
  const smallHeight = 12.5 * em;
  // If not all can fit, the large panels come first.
  const left = Math.max(room - small.rows * smallHeight, Math.min(room, 220));
  // A surface cannot be read in a narrow panel, so it only gets lower.
  if (isSurface) height = Math.max(Math.min(LOWEST_SURFACE, left), Math.min(height, left / rows));
  else if (rows * height > left) {
    ({ rows, columns } = squeezed(panels.length - smallCount, width, left, isCompared));
    height = Math.max(SQUEEZED.height, Math.min((width / columns) * SLIMMEST, left / rows));
  }
  return panels.map((panel, index) => {
    // A panel that is left over has its row to itself.
    const isAlone = index === panels.length - smallCount - 1 && index % columns === 0;
    const count = panel.small ? small.columns : isAlone && columns === 2 && !isCompared ? 1 : columns;
    const startsRow = panel.small && !panels[index - 1]?.small;
    return {
      size: [Math.floor(width / count), Math.floor(panel.small ? smallHeight : height)],
      column: `${startsRow ? "1 / " : ""}span ${TRACKS / count}`,
    };
  });
}
