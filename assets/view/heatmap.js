// One layer's costs as a heatmap, with A's nodes as rows and B's as columns.

/** The row or column of a node, or -1. @param {Axis} axis @param {number} node */
function binOf(axis, node) {
  return axis.bins[axis.nodes.indexOf(node)] ?? -1;
}

class Heatmap extends Figure {
  /** @param {number} layer */
  constructor(layer) {
    super("heatmap", `layer ${layer}`);
    this.layer = layer;
    this.grid = { left: 0, top: 0, wide: 1, high: 1, rows: 0, columns: 0 };
  }

  /** @param {Reasons} reasons @param {number[] | null} marked  the cell that is taken apart @param {Theme} theme */
  draw(reasons, marked, theme) {
    this.clear(theme);
    const { title, low, high, values } = reasons.layers[this.layer];
    const [rows, columns] = reasons.axes.map((axis) => axis.binNames.length);
    const roomy = this.width > 150;
    // Names stand beside the rows and under the columns wherever each has room.
    const [down, along] = reasons.axes.map(({ nodes, binNames }) =>
      roomy && nodes.length === binNames.length ? binNames.map((name) => short(name, 6)) : [],
    );
    const widest = (/** @type {string[]} */ names) =>
      Math.max(0, ...names.map((name) => widthOf(name, 11, theme)));
    const rowNames = (this.height - 58) / rows >= 10 ? down : [];
    const left = roomy ? 24 + widest(rowNames) : 2;
    const top = 24;
    const wide = this.width - left - 4;
    const columnNames = widest(along) + 2 < wide / columns ? along : [];
    const tall = this.height - top - (columnNames.length ? 34 : 22);
    this.grid = { left, top, wide: wide / columns, high: tall / rows, rows, columns };

    // One path for each colour keeps ten thousand cells quick, and still a vector drawing.
    const paths = theme.ramp.map(() => "");
    const shade = (/** @type {number} */ value) =>
      Math.round(((value - low) / (high - low || 1)) * (paths.length - 1));
    values.forEach(
      (value, k) => (paths[shade(value)] += `M${k % columns} ${Math.floor(k / columns)}h1v1h-1z`),
    );
    const transform = `translate(${left} ${top}) scale(${this.grid.wide} ${this.grid.high})`;
    const cells = paths.map((d, k) => d && svg("path", { d, fill: theme.ramp[k] }));
    this.base.append(svg("g", { transform, "shape-rendering": "crispEdges" }, ...cells));
    if (this.grid.wide >= 30 && this.grid.high >= 16) {
      values.forEach((value, k) => {
        const x = left + ((k % columns) + 0.5) * this.grid.wide;
        const y = top + (Math.floor(k / columns) + 0.5) * this.grid.high;
        const fill = shade(value) > 0.55 * paths.length ? "black" : "white";
        this.base.append(label(x, y, number(value, 2), { fill, "text-anchor": "middle" }));
      });
    }

    const fits = widthOf(title, 14, theme) < wide;
    const heading = label(left, 12, fits ? title : `Layer ${this.layer}`, HEADING);
    const y = this.height - 10;
    const ends = [`${roomy ? "cost " : ""}${number(low, 3)}`, number(high, 3)];
    const [first, last] = ends.map((end) => widthOf(end, 12, theme) + 4);
    const right = left + wide;
    const bar = Math.min(60, wide - first - last);
    this.base.append(
      heading,
      label(right - last - bar - 4, y, ends[0], { "text-anchor": "end" }),
      rampBar(theme.ramp, right - last - bar, y, bar),
      label(right, y, ends[1], { "text-anchor": "end" }),
    );
    if (roomy) {
      const turned = {
        "text-anchor": "middle",
        transform: `rotate(-90 11 ${top + tall / 2})`,
        opacity: 0.8,
      };
      const what = reasons.axes.map((axis) =>
        axis.nodes.length > axis.binNames.length ? "runs of nodes" : "nodes",
      );
      const across = right - last - bar - first - left > widthOf(`${what[1]} of B`, 12, theme) + 4;
      const row = { "text-anchor": "end", "font-size": 11 };
      const column = { "text-anchor": "middle", "font-size": 11 };
      this.base.append(
        label(11, top + tall / 2, `${what[0]} of A`, turned),
        label(left, y, across ? `${what[1]} of B` : "B", { opacity: 0.8 }),
        ...rowNames.map((name, k) => label(left - 3, top + (k + 0.5) * this.grid.high, name, row)),
        ...columnNames.map((name, k) =>
          label(left + (k + 0.5) * this.grid.wide, top + tall + 8, name, column),
        ),
      );
    }
    if (marked?.[0] === this.layer) {
      const [row, column] = reasons.axes.map((axis, side) => binOf(axis, marked[side + 1]));
      this.base.append(...this.outline(row, column, theme.inks.added));
    }
  }

  /** The row and column under a point, if it is on the grid. @param {Point} point @returns {Point | null} */
  cellAt([x, y]) {
    const { left, top, wide, high, rows, columns } = this.grid;
    const row = Math.floor((y - top) / high);
    const column = Math.floor((x - left) / wide);
    return row >= 0 && row < rows && column >= 0 && column < columns ? [row, column] : null;
  }

  /**
   * A frame around a cell, or around a whole row or column if the other is null.
   * @param {number | null} row @param {number | null} column @param {string} stroke
   */
  outline(row, column, stroke) {
    const { left, top, wide, high, rows, columns } = this.grid;
    const box = {
      x: left + (column ?? 0) * wide - 1,
      y: top + (row ?? 0) * high - 1,
      width: (column === null ? columns : 1) * wide + 2,
      height: (row === null ? rows : 1) * high + 2,
      fill: "none",
      "data-row": row,
      "data-column": column,
    };
    return [
      svg("rect", { ...box, stroke: "white", "stroke-width": 3.5 }),
      svg("rect", { ...box, stroke, "stroke-width": 1.8 }),
    ];
  }
}

/** @param {View} view @param {Heatmap} map */
function listenToHeatmap(view, map) {
  /** @type {Point} the row and column that the keyboard is on */ let cursor = [0, 0];
  listenToFigure(view, map, {
    find: (point) => map.cellAt(point),
    step([down, right]) {
      const { rows, columns } = map.grid;
      cursor = [(cursor[0] + down + rows) % rows, (cursor[1] + right + columns) % columns];
      return cursor;
    },
    light(cell) {
      cursor = cell;
      view.lighting.cell(map.layer, ...cell);
    },
    open(cell) {
      const nodes = cell.map((bin, side) => view.lighting.members(side, bin)[0]);
      view.open(map.layer, nodes);
    },
  });
}
