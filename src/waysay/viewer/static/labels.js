// Which names fit on the map at one scale. Each is given its room, or refused it, when it first
// comes near the view. So a large city costs no more than a small one, and panning never makes a
// name flicker.

const [STREETS_FROM, PLACES_FROM] = [0.45, 0.95]; // Pixels to a metre.
export const SIGNALS_FROM = 0.6;
const CELL = 14;
const SAME_NAME_PIXELS = 320;

/** A street's label has an angle, and a place's a kind and a side. */
export class Labels {
  #placed = [];
  #taken = new Set();
  #onRoute;
  #streets;
  #places;

  /** `measure(text)` gives a width in pixels. Names keep off the nodes of `route`, and
   * the places in `named` come before all else, at any scale. */
  constructor(city, scale, measure, { route, named }) {
    Object.assign(this, { city, scale, measure, route });
    this.#onRoute = new Set([...route].flatMap((node) => this.#cells(city.x[node], city.y[node], 0, 0, 0, 0)));
    for (const place of named) {
      const label = { ...place, isNamed: true };
      if (!this.#place(label, 6)) this.#place(label, 6, true);
    }
    this.#streets = scale >= STREETS_FROM ? city.streets : [];
    const shows = (place) => scale >= (place.kind === "signal" ? SIGNALS_FROM : PLACES_FROM);
    this.#places = city.places.filter((place) => shows(place) && !named.includes(place));
  }

  /** The labels for which `isNear(x, y)` holds. */
  near(isNear) {
    const { city } = this;
    const [signals, places, later] = [[], [], []];
    for (const place of this.#places) {
      (!isNear(place.x, place.y) ? later : place.kind === "signal" ? signals : places).push(place);
    }
    this.#places = later;
    for (const { x, y } of signals) this.#claim(this.#cells(x, y, 0, -3, 0, 4), true);
    this.#streets = this.#streets.filter((line) => {
      const isDue = line.some((node) => isNear(city.x[node], city.y[node]));
      if (isDue) this.#street(line);
      return !isDue;
    });
    for (const place of places) this.#place(place, 12);
    return this.#placed.filter(({ x, y }) => isNear(x, y));
  }

  /** To the right of its dot, or else to the left. */
  #place(place, margin, mayCross = false) {
    const text = place.name.length > 26 ? `${place.name.slice(0, 24).trimEnd()}…` : place.name;
    const [from, to] = [place.isNamed ? 10 : -6, this.measure(text) + 14];
    const fits = (angle) => this.#claim(this.#cells(place.x, place.y, angle, from, to, margin), mayCross);
    const side = fits(0) ? 1 : fits(Math.PI) ? -1 : 0;
    if (side) this.#placed.push({ ...place, text, side });
    return side !== 0;
  }

  #street(line) {
    const { city, scale } = this;
    line.forEach((first, at) => {
      const text = city.nameAt(first);
      if (!text) return;
      const width = this.measure(text);
      let [end, metres] = [at, 0];
      while (metres * scale < width + 8 && end + 1 < line.length) metres += city.metres(line[end], line[++end]);
      const [middle, last] = [line[(at + end) >> 1], line[end]];
      const fits = metres * scale >= width && city.metres(first, last) > 0.995 * metres;
      if (!fits || city.nameAt(last) !== text || city.nameAt(middle) !== text) return;

      const angle = (((city.bearing(first, last) % 180) - 90) * Math.PI) / 180;
      const aside = this.route.has(middle) ? (1.5 * CELL) / scale : 0;
      const x = (city.x[first] + city.x[last]) / 2 + aside * Math.sin(angle);
      const y = (city.y[first] + city.y[last]) / 2 + aside * Math.cos(angle);
      const isTwin = (other) => other.text === text && Math.hypot(other.x - x, other.y - y) * scale < SAME_NAME_PIXELS;
      if (this.#placed.some(isTwin) || !this.#claim(this.#cells(x, y, angle, -width / 2, width / 2, 6))) return;
      this.#placed.push({ text, x, y, angle, isAside: aside > 0 });
    });
  }

  /** The cells under a line of text. */
  #cells(x, y, angle, from, to, margin) {
    const cells = [];
    for (let along = from; along < to + CELL / 2; along += CELL / 2) {
      const column = Math.floor((x * this.scale + along * Math.cos(angle)) / CELL);
      const down = -y * this.scale + along * Math.sin(angle);
      for (const edge of [-margin, 0, margin]) cells.push(column * 2 ** 22 + Math.floor((down + edge) / CELL));
    }
    return cells;
  }

  /** Takes the cells, if they are all free. */
  #claim(cells, mayCross = false) {
    if (cells.some((cell) => this.#taken.has(cell) || (!mayCross && this.#onRoute.has(cell)))) return false;
    for (const cell of cells) this.#taken.add(cell);
    return true;
  }
}
