// Which names fit on the map at one scale. They are laid out for the whole city, so that panning
// never makes one flicker.

const STREETS_FROM = 0.45;
export const PLACES_FROM = 0.95; // Pixels to a metre.
const CELL = 14;
const SAME_NAME_PIXELS = 320;

/** `measure(text)` gives a width in pixels. A street's label has an angle, and a place's a kind. */
export function layOutLabels(city, scale, measure) {
  const taken = new Set();
  // Claims the cells under a line of text, if they are all free.
  const claim = (x, y, angle, from, to, margin) => {
    const cells = [];
    for (let along = from; along < to + CELL / 2; along += CELL / 2) {
      const column = Math.floor((x * scale + along * Math.cos(angle)) / CELL);
      const down = -y * scale + along * Math.sin(angle);
      for (const edge of [-margin, 0, margin]) cells.push(column * 2 ** 22 + Math.floor((down + edge) / CELL));
    }
    if (cells.some((cell) => taken.has(cell))) return false;
    for (const cell of cells) taken.add(cell);
    return true;
  };

  for (const { kind, x, y } of scale >= PLACES_FROM ? city.places : []) {
    if (kind === "signal") claim(x, y, 0, -3, 0, 4);
  }
  const labels = scale >= STREETS_FROM ? streetLabels(city, scale, measure, claim) : [];
  for (const place of scale >= PLACES_FROM ? city.places : []) {
    if (!place.name) continue;
    const text = place.name.length > 26 ? `${place.name.slice(0, 24).trimEnd()}…` : place.name;
    if (claim(place.x, place.y, 0, -10, measure(text) + 18, 12)) labels.push({ ...place, text });
  }
  return labels;
}

function streetLabels(city, scale, measure, claim) {
  const labels = [];
  const byName = new Map();
  for (const line of city.streets) {
    line.forEach((first, at) => {
      const text = city.nameAt(first);
      if (!text) return;
      let [end, metres] = [at, 0];
      while (metres * scale < measure(text) + 8 && end + 1 < line.length) {
        metres += city.metres(line[end], line[++end]);
      }
      const last = line[end];
      const fits = metres * scale >= measure(text) && city.metres(first, last) > 0.995 * metres;
      if (!fits || city.nameAt(last) !== text || city.nameAt(line[(at + end) >> 1]) !== text) return;

      const [x, y] = [(city.x[first] + city.x[last]) / 2, (city.y[first] + city.y[last]) / 2];
      const angle = (((city.bearing(first, last) % 180) - 90) * Math.PI) / 180;
      const others = byName.get(text) ?? byName.set(text, []).get(text);
      if (others.some((other) => Math.hypot(other.x - x, other.y - y) * scale < SAME_NAME_PIXELS)) return;
      if (!claim(x, y, angle, -measure(text) / 2, measure(text) / 2, 6)) return;
      others.push({ text, x, y, angle });
      labels.push(others.at(-1));
    });
  }
  return labels;
}
