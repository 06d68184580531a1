// The two pictures of a comparison. Each follows the player, and a click on it seeks.

import { clock, h } from "./parts.js";

const ROUND_SECONDS = [5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

// A canvas that `paint(pen, width, height, colour)` fills, in the page's pixels and colours.
function canvas(selector, label, paint, seek) {
  const element = h(selector, { role: "img", "aria-label": label });
  const pen = element.getContext("2d");
  function press({ buttons, offsetX, offsetY }) {
    if (buttons === 1) seek(offsetX, offsetY, element.clientWidth, element.clientHeight);
  }
  element.onpointerdown = element.onpointermove = press;
  function draw() {
    const { clientWidth: width, clientHeight: height } = element;
    const style = getComputedStyle(element);
    Object.assign(element, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${style.fontFamily}`, lineCap: "round", lineJoin: "round" });
    paint(pen, width, height, (name) => style.getPropertyValue(`--${name}`));
  }
  return { element, draw };
}

function line(pen, colour, width, ...points) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

function ticks([start, end], most) {
  const step = ROUND_SECONDS.find((seconds) => (end - start) / seconds <= most) ?? 7200;
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, i) => (first + i) * step);
}

// Each recording's loudness over time, with ribbons between the passages that match.
export function timelines({ match, outlines, paths }, player) {
  const LANE = 46;
  const BAR = 4;
  const THREAD_CELLS = 12; // along a path, between two threads of its ribbon
  const across = (side, second, width) => (width * second) / player.tracks[side].duration;

  function lane(pen, side, width, middle, colour) {
    const name = side ? "reference" : "query";
    const bars = Math.floor(width / BAR);
    for (let i = 0; i < bars; i++) {
      const part = (i + 0.5) / bars;
      const second = part * player.tracks[side].duration;
      const matched = match.spans.some(
        ({ [name]: [start, end] }) => start <= second && second <= end,
      );
      const reach =
        (LANE / 2 - 3) * (outlines[name][Math.floor(part * outlines[name].length)] ?? 0.4);
      pen.globalAlpha = side === player.side ? 1 : 0.55;
      const [x, shade] = [part * width, colour(matched ? name : "quiet")];
      line(pen, shade, BAR - 1.5, [x, middle - reach], [x, middle + reach]);
    }
    pen.globalAlpha = 1;
  }

  function paint(pen, width, height, colour) {
    const [top, bottom, middle] = [LANE + 2, height - LANE - 2, height / 2];
    const curve = (x0, y0, x1, y1) => {
      pen.lineTo(x0, y0);
      pen.bezierCurveTo(x0, middle, x1, middle, x1, y1);
    };
    const wash = pen.createLinearGradient(0, top, 0, bottom);
    ["query", "reference"].forEach((name, side) => wash.addColorStop(side, colour(name)));
    Object.assign(pen, { fillStyle: wash, globalAlpha: 0.14 });
    for (const { query, reference } of match.spans) {
      pen.beginPath();
      curve(across(0, query[0], width), top, across(1, reference[0], width), bottom);
      curve(across(1, reference[1], width), bottom, across(0, query[1], width), top);
      pen.fill();
    }
    pen.beginPath();
    for (const [query, reference] of paths.flatMap((path) =>
      path.filter((_, i) => i % THREAD_CELLS === 0),
    )) {
      pen.moveTo(across(0, query, width), top);
      curve(across(0, query, width), top, across(1, reference, width), bottom);
    }
    Object.assign(pen, { strokeStyle: wash, globalAlpha: 0.4 });
    pen.stroke();
    lane(pen, 0, width, LANE / 2, colour);
    lane(pen, 1, width, height - LANE / 2, colour);
    const [a, b] = player.times.map((second, side) =>
      Math.min(Math.max(across(side, second, width), 1), width - 1),
    );
    line(pen, colour("ink"), player.side ? 1 : 2, [a, 1], [a, top]);
    line(pen, colour("ink"), player.side ? 2 : 1, [b, bottom], [b, height - 1]);
    pen.setLineDash(player.matching ? [] : [2, 5]);
    pen.beginPath();
    curve(a, top, b, bottom);
    pen.lineWidth = 1;
    pen.stroke();
  }

  return canvas(
    "canvas.timelines",
    "Both recordings, with their matching passages joined",
    paint,
    (x, y, width, height) => {
      const side = Number(y > height / 2);
      player.seek(player.moment(side, (x / width) * player.tracks[side].duration), side);
    },
  );
}

// The plot's cells as opaque pixels, with the query's start at the bottom.
function stencil({ rows, columns, bits }) {
  const bytes = atob(bits);
  const cells = h("canvas", { width: columns || 1, height: rows || 1 });
  const image = new ImageData(cells.width, cells.height);
  for (let i = 0; i < rows * columns; i++) {
    const pixel = (rows - 1 - Math.floor(i / columns)) * columns + (i % columns);
    image.data[4 * pixel + 3] = bytes.charCodeAt(i >> 3) & (128 >> (i & 7)) ? 255 : 0;
  }
  cells.getContext("2d").putImageData(image, 0, 0);
  return cells;
}

// The cross recurrence plot and its paths: the query runs up, and the reference across.
export function plot({ plot, paths }, player) {
  const [LEFT, BELOW] = [46, 24];
  const cells = stencil(plot);
  const share = (second, [start, end]) => (second - start) / (end - start);
  const at = ([query, reference], width, height) => [
    LEFT + share(reference, plot.reference) * (width - LEFT),
    (1 - share(query, plot.query)) * (height - BELOW),
  ];

  function paint(pen, width, height, colour) {
    const area = [LEFT, 0, width - LEFT, height - BELOW];
    const point = (moment) => at(moment, width, height);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(cells, ...area);
    Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: colour("cell") });
    pen.fillRect(...area);
    Object.assign(pen, {
      globalCompositeOperation: "destination-over",
      fillStyle: colour("paper"),
    });
    pen.fillRect(...area);
    Object.assign(pen, {
      globalCompositeOperation: "source-over",
      fillStyle: colour("query"),
      textAlign: "right",
    });
    for (const second of ticks(plot.query, height / 60)) {
      pen.fillText(clock(second), LEFT - 7, Math.max(point([second, 0])[1] + 4, 9));
    }
    Object.assign(pen, { fillStyle: colour("reference"), textAlign: "center" });
    for (const second of ticks(plot.reference, width / 70)) {
      pen.fillText(clock(second), Math.min(point([0, second])[0], width - 16), height - 6);
    }
    pen.beginPath();
    pen.rect(...area);
    pen.clip();
    for (const path of paths) {
      line(pen, colour("paper"), 6, ...path.map(point));
      line(pen, colour("ink"), 2.5, ...path.map(point));
    }
    const [x, y] = point(player.times);
    line(pen, colour("query"), 1, [LEFT, y], [x, y]);
    line(pen, colour("reference"), 1, [x, y], [x, height]);
    line(pen, colour("paper"), 17, [x, y], [x + 0.01, y]);
    line(pen, colour(player.side ? "reference" : "query"), 12, [x, y], [x + 0.01, y]);
  }

  // To the nearest point of a path, which for one recording twice has only its two ends.
  function seek(x, y, width, height) {
    const candidates = paths.flatMap((path) => {
      const [start, end] = [path[0][0], path.at(-1)[0]];
      return Array.from({ length: 400 }, (_, i) =>
        player.moment(0, start + ((end - start) * i) / 399),
      );
    });
    const distances = candidates
      .map((moment) => at(moment, width, height))
      .map(([u, v]) => Math.hypot(u - x, v - y));
    if (candidates.length) player.seek(candidates[distances.indexOf(Math.min(...distances))]);
  }

  return canvas(
    "canvas.plot",
    "Where the two recordings sound alike, and the path through those places",
    paint,
    seek,
  );
}
