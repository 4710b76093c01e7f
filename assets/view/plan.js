// The matching as bands from A's nodes, or groups of them, to B's.

import { label, svg, widthOf } from "./dom.js";
import { Figure, HEADING } from "./figure.js";
import { short } from "./words.js";

/** @import { Band, Point, Reasons, Theme } from "./types.js" */

const TOP = 24;

export class Plan extends Figure {
  constructor() {
    super("plan", "the matching");
    this.span = { left: 0, right: 1, high: 1 };
    this.colour = "";
  }

  /** @param {Reasons} reasons @param {Theme} theme */
  draw(reasons, theme) {
    this.clear(theme);
    this.colour = reasons.distance.colour;
    const high = this.height - TOP - 22;
    const names = reasons.axes.map(({ bars, groupNames }) =>
      bars.map((_, group) =>
        high / bars.length >= 10 && this.width > 150 ? short(groupNames[group], 13) : "",
      ),
    );
    const [left, right] = names.map(
      (side) => 12 + Math.max(...side.map((name) => widthOf(name, 11, theme))),
    );
    this.span = { left, right: this.width - right, high };
    const dearest = Math.max(...reasons.bands.map((band) => band[6] / band[5])) || 1;
    const bands = [...reasons.bands].sort((a, b) => a[6] / a[5] - b[6] / b[5]);
    this.base.append(
      ...bands.map((band) => this.band(band, 0.14 + (0.8 * band[6]) / band[5] / dearest)),
    );
    reasons.axes.forEach((axis, side) => {
      let last = -Infinity;
      axis.bars.forEach(([top, height], group) => {
        const fill = axis.groupFills[group];
        const [x, y] = [side ? this.span.right : left - 6, TOP + top * high];
        this.base.append(svg("rect", { x, y, width: 6, height: Math.max(1, height * high), fill }));
        const [middle, anchor] = [y + (height * high) / 2, side ? "start" : "end"];
        if (middle - last < 10) return;
        last = middle;
        this.base.append(
          label(x + (side ? 9 : -3), middle, names[side][group], {
            "font-size": 11,
            "text-anchor": anchor,
          }),
        );
      });
    });
    const grouped = reasons.axes.some((axis) => axis.nodes.length > axis.groupNames.length);
    const title = grouped ? "Matching, between groups" : "Cheapest matching";
    const key = reasons.bands.some((band) => band[6]) ? "stronger colour: higher cost" : "no cost";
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
  band([, , start, end, thickness], opacity) {
    const { left, right, high } = this.span;
    const [a, b, thick, middle] = [
      TOP + start * high,
      TOP + end * high,
      Math.max(0.6, thickness * high),
      (left + right) / 2,
    ];
    const d = `M${left} ${a}C${middle} ${a} ${middle} ${b} ${right} ${b}v${thick}C${middle} ${b + thick} ${middle} ${a + thick} ${left} ${a + thick}z`;
    return svg("path", { d, fill: this.colour, "fill-opacity": opacity });
  }

  /** The band nearest to a point of the drawing. @param {Band[]} bands @param {Point} point */
  bandAt(bands, [x, y]) {
    const { left, right, high } = this.span;
    const across = Math.max(0, Math.min(1, (x - left) / (right - left)));
    const eased = across * across * (3 - 2 * across);
    /** @param {Band} band */
    const away = ([, , start, end, thickness]) =>
      Math.abs(TOP + (start + (end - start) * eased + thickness / 2) * high - y) -
      (thickness * high) / 2;
    const nearest = bands.reduce((best, band) => (away(band) < away(best) ? band : best));
    return away(nearest) < 5 ? nearest : null;
  }
}
