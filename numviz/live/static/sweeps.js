// A figure's last few sweeps. One holds for one slider, as long as the other settings stay.

const KEPT = 6;
const without = (values, name) =>
  Object.fromEntries(Object.entries(values).filter(([other]) => other !== name));
const keyOf = (name, values) =>
  JSON.stringify([name, Object.entries(without(values, name)).sort()]);

export class Sweeps {
  known = new Map();

  constructor(transport, onArrival) {
    this.transport = transport;
    this.onArrival = onArrival;
  }

  /** Resolves to the error, if there is one. A new grab of the slider then asks again. */
  fetch({ name, playable }, values, isNewGrab, isZoomed) {
    // A zoom would show the rounding of an ordinary sweep.
    const isExact = playable || isZoomed;
    const key = keyOf(name, values);
    const held = this.known.get(key);
    const sweep = held && (held.isExact || !isExact) ? held : { isExact };
    const isWorthRepeating = isNewGrab && !sweep.request && !sweep.frames;
    if (sweep.arrival && !isWorthRepeating) return sweep.arrival;
    for (const [old, other] of this.known) {
      if (!other.request && this.known.size < KEPT) continue;
      other.request?.abort();
      this.known.delete(old);
    }
    this.known.set(key, sweep);
    const { signal } = (sweep.request = new AbortController());
    const keep = (packet) => {
      Object.assign(sweep, packet);
      this.onArrival();
    };
    sweep.arrival = this.transport
      .sweep(name, without(values, name), signal, sweep.isExact)
      .then(keep, (error) => (signal.aborted ? undefined : error))
      .finally(() => (sweep.request = null));
    return sweep.arrival;
  }

  /** The [stop, frame] closest to a stop, if the sweep has arrived. */
  nearest(name, values, index) {
    const { stops, frames } = this.known.get(keyOf(name, values)) ?? {};
    if (!frames) return null;
    const distances = stops.map((stop) => Math.abs(stop - index));
    const place = distances.indexOf(Math.min(...distances));
    return [stops[place], frames[place]];
  }

  clear() {
    this.known.forEach((sweep) => sweep.request?.abort());
    this.known.clear();
  }
}
