// A city's geometry, in metres east and north: nodes, the streets through them, and places.

const STRAIGHT_ON_DEGREES = 35;
const BESIDE_METRES = 50;
const spaced = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;

export const angleBetween = (a, b) => Math.abs(((a - b + 540) % 360) - 180);

export class City {
  constructor({ points, links, names, nameOfNode, places, placePoints, credit }) {
    this.x = points.filter((_, at) => at % 2 === 0);
    this.y = points.filter((_, at) => at % 2 === 1);
    this.credit = credit;
    this.nameAt = (node) => names[nameOfNode[node]] ?? "";
    this.places = places.map(([kind, name], at) => {
      return { kind, name, x: placePoints[2 * at], y: placePoints[2 * at + 1] };
    });
    this.neighbours = this.x.map(() => []);
    for (let at = 0; at < links.length; at += 2) {
      this.neighbours[links[at]].push(links[at + 1]);
      this.neighbours[links[at + 1]].push(links[at]);
    }
    this.streets = this.#streets();
  }

  metres(from, to) {
    return Math.hypot(this.x[to] - this.x[from], this.y[to] - this.y[from]);
  }

  bearing(from, to) {
    const radians = Math.atan2(this.x[to] - this.x[from], this.y[to] - this.y[from]);
    return ((radians * 180) / Math.PI + 360) % 360;
  }

  /** The heading on arriving at a step of a path, which began by facing `heading`. */
  facing(path, step, heading) {
    const before = path.slice(0, step).findLast((node) => node !== path[step]);
    return before === undefined ? heading : this.bearing(before, path[step]);
  }

  /** The nearest node that is no dead end, since no agent can leave one. */
  nearest(x, y) {
    let [best, least] = [0, Infinity];
    this.neighbours.forEach((around, node) => {
      const distance = (this.x[node] - x) ** 2 + (this.y[node] - y) ** 2;
      if (around.length > 1 && distance < least) [best, least] = [node, distance];
    });
    return best;
  }

  /** The places beside these nodes whose names are in the text. */
  namedIn(text, nodes) {
    const said = spaced(text);
    const isBeside = ({ x, y }) => nodes.some((n) => (this.x[n] - x) ** 2 + (this.y[n] - y) ** 2 < BESIDE_METRES ** 2);
    return this.places.filter((place) => place.name && isBeside(place) && said.includes(spaced(place.name)));
  }

  /** Every link once, joined into lines that run straight over junctions and so can carry a name. */
  #streets() {
    const unused = this.neighbours.map((around) => [...around]);
    const take = (from, to) => {
      unused[from].splice(unused[from].indexOf(to), 1);
      unused[to].splice(unused[to].indexOf(from), 1);
      return to;
    };
    const extend = (line) => {
      for (let end = line.at(-1); unused[end].length; end = line.at(-1)) {
        let next = unused[end][0];
        if (this.neighbours[end].length > 2) {
          const ahead = this.bearing(line.at(-2), end);
          const turn = (node) => angleBetween(this.bearing(end, node), ahead);
          next = unused[end].reduce((best, node) => (turn(node) < turn(best) ? node : best));
          if (turn(next) > STRAIGHT_ON_DEGREES) break;
        }
        line.push(take(end, next));
      }
      return line;
    };
    const streets = [];
    unused.forEach((around, node) => {
      while (around.length) streets.push(extend(extend([node, take(node, around[0])]).reverse()));
    });
    return streets.sort((a, b) => b.length - a.length);
  }
}
