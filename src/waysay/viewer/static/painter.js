// Paints a city, and a scene on top of it, into a canvas.
//
// A scene is {gold, start, goal, walks, text}: a path of nodes, two nodes, and for each walk its
// `path`, its first `heading`, its `colour` and how far along it is, `at`, which may be a fraction.
// The places that `text` names stand out.

import { Labels, SIGNALS_FROM } from "./labels.js";

const MARGIN = 60; // Pixels beyond the edge within which a thing may still show.
const GROUPS = {
  "--place-food": "restaurant fast_food cafe bar pub bakery",
  "--place-green": "park garden playground pitch fountain drinking_water",
  "--place-transit": "bicycle_rental bus_stop tram_stop subway_entrance station parking fuel",
};
const COLOUR_OF_KIND = new Map(
  Object.entries(GROUPS).flatMap(([colour, kinds]) => kinds.split(" ").map((kind) => [kind, colour])),
);
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Painter {
  #labels = new Map();
  #widths = new Map();
  #focus = { sources: [] };

  constructor(canvas, city) {
    this.pen = canvas.getContext("2d", { alpha: false });
    this.city = city;
  }

  /** `view` is the middle in metres, the scale in pixels to a metre, and the size in pixels. */
  paint(view, scene) {
    const { pen } = this;
    const style = getComputedStyle(pen.canvas);
    const colours = {};
    this.colour = (name) => (colours[name] ??= style.getPropertyValue(name));
    this.family = style.fontFamily;
    this.view = view;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.lineCap = pen.lineJoin = "round";
    pen.fillStyle = this.colour("--land");
    pen.fillRect(0, 0, view.width + 1, view.height + 1);

    const { gold, start, goal, walks = [] } = scene;
    this.#streets();
    if (gold) this.#stroke(this.#line(gold), clamp(8 * view.scale, 7, 20), "--gold-band");
    const lanes = walks.map((walk, lane) => this.#lane(walk, (lane - (walks.length - 1) / 2) * 5));
    this.#signals();
    this.#focusOn(scene.text ?? "", [gold, ...walks.map(({ path }) => path)].filter(Boolean));
    this.#names();
    if (start != null) this.#start(this.#node(start));
    if (goal != null) this.#flag(this.#node(goal));
    walks.forEach((walk, lane) => this.#walker(walk, lanes[lane]));
  }

  #screen(x, y) {
    const { view } = this;
    return [view.width / 2 + (x - view.x) * view.scale, view.height / 2 - (y - view.y) * view.scale];
  }

  #node(node) {
    return this.#screen(this.city.x[node], this.city.y[node]);
  }

  #line(path) {
    return path.map((node) => this.#node(node));
  }

  #shows([x, y]) {
    return x > -MARGIN && y > -MARGIN && x < this.view.width + MARGIN && y < this.view.height + MARGIN;
  }

  #stroke(points, width, colour) {
    const { pen } = this;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    [pen.lineWidth, pen.strokeStyle] = [width, this.colour(colour)];
    pen.stroke();
  }

  #disc([x, y], radius, colour) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fillStyle = this.colour(colour);
    this.pen.fill();
  }

  #streets() {
    const { pen, view, city } = this;
    const [across, up] = [view.width, view.height].map((side) => (side / 2 + MARGIN) / view.scale);
    // A bit for each edge that a node lies beyond: a link is unseen if its ends share one.
    const beyond = (node) => {
      const [east, north] = [city.x[node] - view.x, city.y[node] - view.y];
      return (east > across) | ((east < -across) << 1) | ((north > up) << 2) | ((north < -up) << 3);
    };
    // From afar, nodes are closer than the eye can tell, and drawing each only costs time.
    const stride = Math.max(1, Math.floor(0.6 / view.scale));
    const streets = new Path2D();
    for (const line of city.streets) {
      for (let at = 0, isDown = false; at < line.length - 1; at += stride) {
        const [from, to] = [line[at], line[Math.min(at + stride, line.length - 1)]];
        const shows = !(beyond(from) & beyond(to));
        if (shows && !isDown) streets.moveTo(...this.#node(from));
        if (shows) streets.lineTo(...this.#node(to));
        isDown = shows;
      }
    }
    const width = Math.min(11 * view.scale, 26);
    const coats = width < 3.5 ? [[1 / devicePixelRatio, "--street-far"]] : [[width + 2, "--kerb"], [width, "--street"]];
    for (const [thickness, colour] of coats) {
      [pen.lineWidth, pen.strokeStyle] = [thickness, this.colour(colour)];
      pen.stroke(streets);
    }
  }

  /** Draws a walk `shift` pixels to the right of the street's middle, and gives where it has got to. */
  #lane({ path, at, colour }, shift) {
    const points = this.#line(path).map(([x, y], step, line) => {
      const [before, after] = [line[step - 1] ?? line[step], line[step + 1] ?? line[step]];
      const angle = Math.atan2(after[1] - before[1], after[0] - before[0]);
      return [x - shift * Math.sin(angle), y + shift * Math.cos(angle)];
    });
    const step = Math.min(Math.floor(at), path.length - 1);
    const [from, to] = [points[step], points[step + 1] ?? points[step]];
    const here = from.map((value, axis) => value + (to[axis] - value) * (at % 1));
    this.pen.setLineDash([0.1, 7]);
    this.#stroke(points.slice(step).reverse(), 3, colour);
    this.pen.setLineDash([]);
    this.#stroke([...points.slice(0, step + 1), here], 4, colour);
    return here;
  }

  #walker({ path, at, heading, colour }, here) {
    const { pen } = this;
    const facing = this.city.facing(path, Math.min(Math.ceil(at), path.length - 1), heading);
    const angle = ((facing - 90) * Math.PI) / 180;
    pen.globalAlpha = 0.2;
    pen.fillStyle = this.colour(colour);
    for (const reach of [24, 36]) {
      pen.beginPath();
      pen.moveTo(...here);
      pen.arc(...here, reach, angle - 0.5, angle + 0.5);
      pen.fill();
    }
    pen.globalAlpha = 1;
    this.#disc(here, 9, "--surface");
    this.#disc(here, 6.5, colour);
  }

  #start(point) {
    this.#disc(point, 7.5, "--ink");
    this.#disc(point, 4.5, "--surface");
  }

  #flag([x, y]) {
    this.#disc([x, y], 4.5, "--ink");
    this.#stroke([[x, y - 20], [x + 16, y - 25], [x, y - 30]], 2, "--gold");
    this.pen.fillStyle = this.colour("--gold");
    this.pen.fill();
    this.#stroke([[x, y], [x, y - 31]], 2, "--ink");
  }

  #signals() {
    for (const place of this.view.scale < SIGNALS_FROM ? [] : this.city.places) {
      if (place.kind !== "signal") continue;
      const [x, y] = this.#screen(place.x, place.y);
      if (!this.#shows([x, y])) continue;
      this.#stroke([[x, y - 4], [x, y + 4]], 7, "--signal");
      ["--lamp-red", "--lamp-amber", "--lamp-green"].forEach((lamp, at) => this.#disc([x, y + 4 * (at - 1)], 1.5, lamp));
    }
  }

  /** Labels are laid out afresh for other paths or another text, and not for each step. */
  #focusOn(text, paths) {
    const [sources, before] = [[text, ...paths], this.#focus.sources];
    if (sources.length === before.length && sources.every((source, at) => source === before[at])) return;
    const route = new Set(paths.flat());
    this.#focus = { sources, route, named: text ? this.city.namedIn(text, [...route]) : [] };
    this.#labels.clear();
  }

  #names() {
    const { pen, view } = this;
    const level = 2 ** (Math.floor(3 * Math.log2(view.scale)) / 3);
    pen.font = `500 11px ${this.family}`;
    if (!this.#labels.has(level)) {
      const widths = this.#widths;
      const measure = (text) => widths.get(text) ?? widths.set(text, pen.measureText(text).width).get(text);
      this.#labels.set(level, new Labels(this.city, level, measure, this.#focus));
    }
    [pen.textBaseline, pen.lineWidth] = ["middle", 3];
    const [across, up] = [view.width, view.height].map((side) => (side / 2 + 3 * MARGIN) / view.scale);
    const isNear = (x, y) => Math.abs(x - view.x) < across && Math.abs(y - view.y) < up;
    for (const { text, x, y, angle, kind, side = 0, isNamed, isAside } of this.#labels.get(level).near(isNear)) {
      const point = this.#screen(x, y);
      const isStreet = angle !== undefined;
      const colour = isStreet ? "--street-name" : (COLOUR_OF_KIND.get(kind) ?? "--place");
      if (isNamed) this.#disc(point, 6, "--surface");
      if (!isStreet) this.#disc(point, isNamed ? 4.5 : 3, colour);
      pen.save();
      if (isNamed) pen.font = `700 11px ${this.family}`;
      pen.translate(point[0] + 8 * side, point[1]);
      pen.rotate(angle ?? 0);
      pen.textAlign = ["right", "center", "left"][side + 1];
      pen.strokeStyle = this.colour(isStreet && !isAside ? "--street" : "--land");
      pen.fillStyle = this.colour(isNamed ? "--ink" : colour);
      pen.strokeText(text, 0, 0);
      pen.fillText(text, 0, 0);
      pen.restore();
    }
  }
}
