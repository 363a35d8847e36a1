// Asking the server, and reading what `numviz/render/wire.py` writes.

const visitor = Math.random().toString(36).slice(2);

/** Rejects with a message for the reader, or with an AbortError. */
export async function ask(path, parameters, signal) {
  const query = new URLSearchParams({ ...parameters, _visitor: visitor });
  const response = await fetch(`${path}?${query}`, { signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(isOurs ? await response.text() : `The server answered ${response.status}.`);
}

export async function askForFrames(path, parameters, signal) {
  const buffer = await (await ask(path, parameters, signal)).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const packet = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const numbers = new (packet.bytes === 4 ? Float32Array : Float64Array)(buffer, 4 + length);
  const fill = (holder, names) => {
    for (const name of names.filter((name) => holder?.[name])) {
      const { offset, count } = holder[name];
      holder[name] = Array.isArray(holder[name])
        ? Float64Array.from(holder[name].flat(), (value) => value ?? NaN)
        : numbers.subarray(offset, offset + count);
    }
  };
  for (const panel of packet.frames.flatMap((frame) => frame.panels ?? [])) {
    panel.series.forEach((series) => fill(series, ["x", "y"]));
    fill(panel.grid, ["x", "y", "z", "marks"]);
  }
  return packet;
}
