// Reading what `numviz/live/wire.py` writes.

const DROPPED_BITS = 8;

function partsOf(buffer) {
  const parts = [];
  for (let at = 0; at < buffer.byteLength; at += 4 + parts.at(-1).byteLength) {
    parts.push(buffer.slice(at + 4, at + 4 + new DataView(buffer).getUint32(at, true)));
  }
  return parts;
}

const jsonOf = (buffer) => JSON.parse(new TextDecoder().decode(buffer));

export function inflate(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

function roughNumbers(buffer) {
  const parts = partsOf(buffer);
  const [small, middle, large] = [Int8Array, Int16Array, Int32Array].map(
    (Kind, index) => new Kind(parts[index]),
  );
  const halves = new Int32Array(2 * small.length);
  let [code, slope, nextMiddle, nextLarge] = [0, 0, 0, 0];
  for (let index = 0; index < small.length; index++) {
    const miss = small[index] === -128 ? middle[nextMiddle++] : small[index];
    slope += miss === -32768 ? large[nextLarge++] : miss;
    code += slope;
    halves[2 * index + 1] = code << DROPPED_BITS;
  }
  return new Float64Array(halves.buffer);
}

// One stop's frame, from a batch that holds them all.
function atStop(part, stop) {
  if (part === null || typeof part !== "object") return part;
  if (Array.isArray(part))
    return part.flatMap((item) => (item?.["*"] ? atStop(item["*"], stop) : [atStop(item, stop)]));
  if (part["@"]) return part["@"][stop];
  if (part["##"]) return { "#": [part["##"][0] + stop, part["##"][1]] };
  if (part.first) {
    const [items, count] = [atStop(part.first, stop), Number(part.counts[stop])];
    return items["#"] ? { "#": [items["#"][0], count] } : items.slice(0, count);
  }
  return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, atStop(value, stop)]));
}

const unbatched = ({ count, ...frame }) =>
  count ? Array.from({ length: count }, (_, stop) => atStop(frame, stop)) : [frame];

export async function readPacket(buffer) {
  const [summary, body, codes] = partsOf(buffer);
  const [text, exact] = partsOf(await inflate(body));
  const { frames: batches, counts, rough } = jsonOf(text);
  const frames = batches.flatMap(unbatched);
  const rest = [new Float64Array(exact), roughNumbers(await inflate(codes))];
  const arrays = counts.map((count, number) => {
    const block = rest[Number(rough[number])];
    rest[Number(rough[number])] = block.subarray(count);
    return block;
  });
  const fill = (holder) => {
    for (const [name, value] of Object.entries(holder ?? {})) {
      if (value?.["#"]) holder[name] = arrays[value["#"][0]].subarray(0, value["#"][1]);
      else if (value && ["x", "y", "z", "marks"].includes(name))
        holder[name] = Float64Array.from(value.flat(), (number) => number ?? NaN);
    }
  };
  for (const panel of frames.flatMap((frame) => frame.panels ?? [])) {
    [...panel.series, panel.grid].forEach(fill);
  }
  return { ...jsonOf(summary), frames };
}

/** A transport for a host that can answer the routes of one figure with bytes. */
export function transportOver(ask) {
  return {
    chart: async (values, signal) => readPacket(await ask("chart", values, signal)),
    sweep: async (name, values, signal, isExact) =>
      readPacket(await ask(`sweep/${isExact ? "exact:" : ""}${name}`, values, signal)),
    file: async (format, values) => new Blob([await ask(`download.${format}`, values)]),
  };
}
