// @ts-check
// Where a chart's panels go. Each has its own axes, and none is ever off to the side.

export const TRACKS = 12;
const NARROWEST = { plain: 225, surface: 330, small: 165 };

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
 * @param {{small: boolean, grid: {surface: boolean} | null}[]} panels
 * @param {{width: number, window: number, share: number, em: number}} room The chart's width, the
 *   window's height, and the share of it that one row may take.
 * @returns {{size: number[], column: string}[]} Each panel's pixels, and its CSS grid column.
 */
export function arrange(panels, { width, window, share, em }) {
  const smallCount = panels.filter((panel) => panel.small).length;
  const isSurface = panels.some((panel) => panel.grid?.surface);
  const fitting = width / NARROWEST[isSurface ? "surface" : "plain"];
  const small = rowsOf(smallCount, Math.min(4, width / NARROWEST.small));
  const { rows, columns } = rowsOf(panels.length - smallCount, Math.min(3, fitting));
  const across = Math.floor(width / columns);
  const tallest = window * share * (rows > 1 || smallCount ? 0.7 : 1);
  let height = Math.max(220, Math.min(Math.max(across * 0.9, 340), tallest, 30 * em + 60));
  // Stacked panels fit a phone's screen together, above the slider that is being moved.
  if (columns === 1 && rows > 1)
    height = Math.max(180, Math.min(280, (window * 0.72) / (rows + small.rows)));
  if (isSurface) height = Math.max(280, Math.min(across * 0.88, window * Math.max(share, 0.66)));
  return panels.map((panel, index) => {
    const count = panel.small ? small.columns : columns;
    const startsRow = panel.small && !panels[index - 1]?.small;
    return {
      size: [Math.floor(width / count), Math.round(panel.small ? 12.5 * em : height)],
      column: `${startsRow ? "1 / " : ""}span ${TRACKS / count}`,
    };
  });
}
