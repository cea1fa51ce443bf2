// The learning curve. Each row is one iteration: [mean, worst, lower quartile, upper quartile, best].

const MARGIN = { left: 42, right: 14, top: 8, bottom: 38 };

function ticks(highest, about) {
  const rough = Math.max(1, highest / about);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size >= rough);
  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
}

export class Chart {
  #curve = [];
  #planned = 0;
  #frame = 0;

  constructor(svg) {
    this.svg = svg;
    new ResizeObserver(() => this.#draw()).observe(svg.parentElement);
  }

  /** Show `curve`, on an axis with room for `planned` iterations. */
  show(curve, planned = 0) {
    this.#curve = curve;
    this.#planned = planned;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #add(tag, attributes, text = "") {
    const element = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    this.svg.append(element);
  }

  #draw() {
    const curve = this.#curve;
    const { width, height } = this.svg.getBoundingClientRect();
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
    const iterations = Math.max(curve.length, this.#planned, 10);
    const levels = ticks(curve.reduce((best, row) => Math.max(best, row[4]), 100), 5);
    const x = (iteration) => left + ((right - left) * iteration) / iterations;
    const y = (steps) => bottom - ((bottom - top) * steps) / levels.at(-1);

    this.svg.replaceChildren();
    for (const level of levels) {
      this.#add("path", { class: "grid", d: `M${left} ${y(level)}H${right}` });
      this.#add("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, level);
    }
    const centred = (at, level, text) => this.#add("text", { x: at, y: level, "text-anchor": "middle" }, text);
    for (const tick of ticks(iterations, width / 80)) {
      if (tick <= iterations) centred(x(tick), bottom + 17, tick);
    }
    centred(x(iterations / 2), height - 3, "iteration");

    this.svg.ariaLabel = curve.length
      ? `Learning curve: from ${Math.round(curve[0][0])} to ${Math.round(curve.at(-1)[0])} steps per game in ${curve.length} iterations`
      : "Learning curve: no training yet";
    if (!curve.length) return;
    const points = (column) => curve.map((row, index) => `${x(index + 1)},${y(row[column])}`);
    const band = (low, high) => [...points(low), ...points(high).reverse()].join(" ");
    this.#add("polygon", { class: "range", points: band(1, 4) });
    this.#add("polygon", { class: "middle", points: band(2, 3) });
    // The closing step of no length makes a curve of one iteration show as a dot.
    this.#add("path", { class: "mean", d: `M${points(0).join(" ")}h0` });
  }
}
