// The matching as bands from A's nodes, or groups of them, to B's.

const PLAN_TOP = 24;

class Plan extends Figure {
  constructor() {
    super("plan", "the matching");
    this.span = { left: 0, right: 1, high: 1 };
    this.colour = "";
  }

  /** @param {Reasons} reasons @param {Theme} theme */
  draw(reasons, theme) {
    this.clear(theme);
    this.colour = reasons.distance.colour;
    const high = this.height - PLAN_TOP - 22;
    const names = reasons.axes.map(({ bars, groupNames }) =>
      bars.map((_, group) =>
        high / bars.length >= 10 && this.width > 150 ? short(groupNames[group], 13) : "",
      ),
    );
    const [left, right] = names.map(
      (side) => 12 + Math.max(...side.map((name) => widthOf(name, 11, theme))),
    );
    this.span = { left, right: this.width - right, high };
    const bands = [...reasons.bands].sort((a, b) => a.cost - b.cost);
    const highest = bands[bands.length - 1].cost;
    const opacity = (/** @type {Band} */ { cost }) => 0.14 + (0.8 * cost) / (highest || 1);
    this.base.append(...bands.map((band) => this.band(band, opacity(band))));
    reasons.axes.forEach((axis, side) => {
      let last = -Infinity;
      axis.bars.forEach(([top, height], group) => {
        const fill = axis.groupFills[group];
        const x = side ? this.span.right : left - 6;
        const y = PLAN_TOP + top * high;
        this.base.append(svg("rect", { x, y, width: 6, height: Math.max(1, height * high), fill }));
        const middle = y + (height * high) / 2;
        if (middle - last < 10) return;
        last = middle;
        const look = { "font-size": 11, "text-anchor": side ? "start" : "end" };
        this.base.append(label(x + (side ? 9 : -3), middle, names[side][group], look));
      });
    });
    const grouped = reasons.axes.some((axis) => axis.nodes.length > axis.groupNames.length);
    const title = grouped ? "Matching, between groups" : "Cheapest matching";
    const key = highest ? "stronger colour: higher cost" : "no cost";
    const y = this.height - 10;
    const middle = { "text-anchor": "middle", opacity: 0.8 };
    this.front.append(
      label(6, 12, widthOf(title, 14, theme) < this.width - 12 ? title : "Matching", HEADING),
      label(left - 6, y, "A"),
      label(this.span.right + 6, y, "B", { "text-anchor": "end" }),
    );
    if (widthOf(key, 12, theme) < this.span.right - left - 10)
      this.front.append(label((left + this.span.right) / 2, y, key, middle));
  }

  /** @param {Band} band @param {number} opacity */
  band({ start, end, thickness }, opacity) {
    const { left, right, high } = this.span;
    const a = PLAN_TOP + start * high;
    const b = PLAN_TOP + end * high;
    const thick = Math.max(0.6, thickness * high);
    const middle = (left + right) / 2;
    const upper = `M${left} ${a}C${middle} ${a} ${middle} ${b} ${right} ${b}`;
    const lower = `C${middle} ${b + thick} ${middle} ${a + thick} ${left} ${a + thick}`;
    const d = `${upper}v${thick}${lower}z`;
    return svg("path", { d, fill: this.colour, "fill-opacity": opacity });
  }

  /** Return the band at a point of the drawing, if any. @param {Band[]} bands @param {Point} point */
  bandAt(bands, [x, y]) {
    const { left, right, high } = this.span;
    const across = clamp((x - left) / (right - left), 0, 1);
    const eased = across * across * (3 - 2 * across);
    /** @param {Band} band */
    const away = ({ start, end, thickness }) =>
      Math.abs(PLAN_TOP + (start + (end - start) * eased + thickness / 2) * high - y) -
      (thickness * high) / 2;
    const nearest = bands.reduce((best, band) => (away(band) < away(best) ? band : best));
    return away(nearest) < 5 ? nearest : null;
  }
}

/** @param {View} view */
function listenToPlan(view) {
  const { plan, lighting } = view;
  const bands = () => view.reasons?.bands ?? [];
  let cursor = 0;
  listenToFigure(view, plan, {
    find: (point) => plan.bandAt(bands(), point),
    step([down, right]) {
      cursor = (cursor + down + right + bands().length) % bands().length;
      return bands()[cursor];
    },
    light: (band) => lighting.band(band),
    open: (band) => view.open(view.heatmaps.length - 1, band.moves[0].slice(0, 2)),
  });
}
