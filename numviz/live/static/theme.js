// The palette that suits Streamlit's present theme.

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

export function readTheme(element, palettes) {
  const style = getComputedStyle(element);
  const isDark = Number(style.color.match(/[\d.]+/)[0]) > 128;
  const { colours, scales } = palettes[isDark ? "dark" : "light"];
  const tables = {};

  /** 256 [red, green, blue] steps along a scale. */
  const steps = (name) => {
    if (tables[name]) return tables[name];
    const stops = scales[name].map(channels);
    return (tables[name] = Array.from({ length: 256 }, (_, index) => {
      const along = (index / 255) * (stops.length - 1);
      const low = Math.min(Math.floor(along), stops.length - 2);
      return stops[low].map((from, c) =>
        Math.round(from + (stops[low + 1][c] - from) * (along - low)),
      );
    }));
  };

  return {
    scales,
    steps,
    text: style.color,
    font: style.fontFamily,
    size: parseFloat(style.fontSize) * 0.93,
    background: style.getPropertyValue("--st-background-color") || (isDark ? "#0e1117" : "#fff"),
    wall: isDark ? "#454a55" : "#cfd2d8",
    faint: isDark ? "#ffffff1c" : "#00000014",
    colour(name) {
      const [scale, place] = name.split(":");
      return place ? `rgb(${steps(scale)[Math.round(place * 255)]})` : colours[name];
    },
  };
}
