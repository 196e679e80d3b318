"use strict";
// Every figure is computed in Python. Names enter the page as text nodes, never as markup.
const { groups, sections } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const dialog = document.querySelector("dialog");
const SEED_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const SVG_TAGS = new Set(["svg", "line", "circle", "polyline", "text"]);

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const dot = (group) => make("span", { class: `dot g${groups.indexOf(group)}`, title: group });
const cellsOf = (section, dataset) => new Map(new Map(section.cells).get(dataset));

// Rows are lists of {value, node}. Those without a value stay last in either direction.
function sortable(header, rows, firstOrder, start) {
  const body = make("tbody");
  const lines = rows.map((row) => ({ row, line: make("tr", {}, row.map((cell) => cell.node)) }));
  const heads = header.map((title, column) =>
    make("th", { scope: "col" }, make("button", { type: "button", onclick: () => sort(column) }, title)));
  function sort(column) {
    const before = { ascending: 1, descending: -1 }[heads[column].getAttribute("aria-sort")];
    const sign = before ? -before : firstOrder(column);
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const sorted = [...lines].sort((first, second) => {
      const [a, b] = [first.row[column].value, second.row[column].value];
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (column ? a - b : a.localeCompare(b, "en", { numeric: true }));
    });
    body.replaceChildren(...sorted.map(({ line }) => line));
  }
  body.append(...lines.map(({ line }) => line));
  if (start) sort(start);
  return make("div", { class: "scroll" }, make("table", {}, make("thead", {}, make("tr", {}, heads)), body));
}

function gainPlot([gain, low, high], extent) {
  const x = (value) => 5 + (110 * (value - extent[0])) / (extent[1] - extent[0] || 1);
  const colour = `var(--${low > 0 ? "better" : high < 0 ? "worse" : "soft"})`;
  return make("svg", { width: 120, height: 18, "aria-hidden": true },
    make("line", { x1: x(0), x2: x(0), y1: 0, y2: 18, stroke: "var(--soft)", "stroke-width": 0.6 }),
    make("line", { x1: x(low ?? gain), x2: x(high ?? gain), y1: 9, y2: 9, stroke: colour, "stroke-width": 2 }),
    make("circle", { cx: x(gain), cy: 9, r: 3.5, fill: colour }));
}

function board(section, shown, reveal) {
  const { header, rows, notes } = section.board;
  const gains = new Map(section.gains);
  const ends = [0, ...[...gains.values()].flat()];
  const extent = [Math.min(...ends), Math.max(...ends)];
  const lines = rows.filter((row) => shown(row.group)).map(({ name, group, remarks, entries }) => [
    { value: name, node: make("th", { scope: "row" }, dot(group), name,
      make("span", { class: "remark" }, remarks.filter((text) => text !== "control").join("; "))) },
    ...entries.map(([text, value, best], column) => ({
      value,
      node: make("td", { class: best ? "best" : "" },
        column || group === groups.at(-1) ? text : make("button", { type: "button", onclick: () => reveal(name) }, text),
        header[column + 1] === "Gain" && gains.has(name) && gainPlot(gains.get(name), extent)),
    })),
  ]);
  const order = (column) =>
    ["Method", "Rank", "Holm p", "TFLOP", "Seconds"].includes(header[column]) ? 1
      : ["Gain", "W/T/L", "Train/s", "Encode/s"].includes(header[column]) ? -1 : -section.direction;
  const present = groups.filter((group) => shown(group) && rows.some((row) => row.group === group));
  return [
    sortable(header, lines, order, 1),
    make("p", { class: "key" }, present.map((group) => make("span", {}, dot(group), group))),
    make("p", {}, notes.join(" ")),
  ];
}

function matrix(section, shown, dataset) {
  const { header, rows, notes } = section.appendix;
  const groupOf = new Map(section.board.rows.map((row) => [row.name, row.group]));
  const measured = section.board.rows.filter((row) => row.group !== groups.at(-1)).length;
  const columns = [...header.keys()].slice(1).filter((column) =>
    shown(column <= measured ? groupOf.get(header[column]) : groups.at(-1)));
  const lines = [];
  rows.forEach(({ name, entries }, index) => {
    const [owner, line] = section.lines[index];
    if (dataset && owner !== dataset) return;
    const cells = cellsOf(section, owner);
    const level = entries[header.indexOf(section.reference, 1) - 1]?.[1] ?? null;
    const gaps = entries.slice(0, measured).map(([, value]) =>
      value === null || level === null ? 0 : section.direction * (value - level));
    const widest = Math.max(...gaps.map(Math.abs), 0.02);
    const scores = columns.map((column) => {
      const [text, value, best] = entries[column - 1];
      const [cell, gap] = [column <= measured && cells.get(header[column]), gaps[column - 1] ?? 0];
      const tint = `var(--${gap > 0 ? "better" : "worse"}) ${(32 * Math.abs(gap)) / widest}%`;
      const onclick = () => openCell(section, line, header[column], cell);
      return { value, node: make("td",
        { class: best ? "best" : "", style: `background-color: color-mix(in srgb, ${tint}, transparent)` },
        cell ? make("button", { type: "button", onclick }, text) : text) };
    });
    lines.push([{ value: name, node: make("th", { scope: "row" }, name) }, ...scores]);
  });
  const titles = [0, ...columns].map((column) => header[column]);
  const key = section.reference && `Blue is better than ${section.reference}, and orange worse. `;
  // One data set reads best as a ranking of its own.
  const table = lines.length === 1
    ? sortable(["Method", `${section.metric} on ${lines[0][0].value}`], columns.map((column, place) => [
      { value: header[column], node: make("th", { scope: "row" },
        dot(column <= measured ? groupOf.get(header[column]) : groups.at(-1)), header[column]) },
      { ...lines[0][place + 1], ...(column > measured && { value: null }) },
    ]), (column) => (column ? -section.direction : 1), 1)
    : sortable(titles, lines, (column) => (column ? -section.direction : 1));
  return [table, make("p", {}, key, notes.join(" "))];
}

function lossPlot(runs) {
  const values = runs.flatMap((run) => run.curve);
  if (!values.length) return make("p", {}, "No loss curve was recorded.");
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const steps = Math.max(...runs.map((run) => run.steps));
  const y = (loss) => 170 - (150 * (loss - low)) / (high - low || 1);
  const label = (x, top, anchor, text) => make("text", { x, y: top, "text-anchor": anchor }, text);
  const curves = runs.map(({ curve, steps: own }, index) => make("polyline", {
    points: curve.map((loss, place) => `${60 + (530 * (place + 0.5) * own) / curve.length / steps},${y(loss)}`).join(" "),
    fill: "none", stroke: SEED_COLOURS[index % SEED_COLOURS.length], "stroke-width": 1.6,
  }));
  return make("svg", { viewBox: "0 0 600 200", role: "img", "aria-label": "Training loss by step" },
    make("polyline", { points: "60,14 60,176 590,176", fill: "none", stroke: "var(--soft)", "stroke-width": 0.6 }),
    label(54, 24, "end", high.toPrecision(3)), label(54, 174, "end", low.toPrecision(3)),
    label(54, 99, "end", "loss"), label(60, 192, "start", "0"), label(325, 192, "middle", "step"),
    label(590, 192, "end", `${steps}`), curves);
}

function openCell(section, line, method, { runs, command }) {
  const rows = runs.map(({ seed, scores, state, steps, seconds }, index) => make("tr", {},
    make("th", { scope: "row" },
      make("span", { class: "dot", style: `background: ${SEED_COLOURS[index % SEED_COLOURS.length]}` }),
      `Seed ${seed}`, make("span", { class: "remark" }, state)),
    [new Map(Object.entries(scores)).get(line)?.toFixed(4) ?? "-", `${steps}`, seconds.toFixed(1)]
      .map((text) => make("td", {}, text))));
  const header = ["Run", section.metric, "Steps", "Seconds"].map((title) => make("th", {}, title));
  dialog.replaceChildren(
    make("small", {}, section.title),
    make("h2", { id: "cell-title" }, `${method} on ${line}`),
    make("table", {}, make("thead", {}, make("tr", {}, header)), make("tbody", {}, rows)),
    lossPlot(runs),
    make("p", {}, "To rerun it, adding --data-dir if the data is not in the cache:"),
    make("pre", {}, `${command} --seeds ${runs.map((run) => run.seed).join(",")}`),
    make("form", { method: "dialog" }, make("button", {}, "Close")));
  dialog.showModal();
}

function card(section, { family, dataset }) {
  const shown = (group) => !family || group === family;
  const detail = make("details", {}, make("summary", {}, "Scores in detail"));
  // Built on first use: a whole archive has thousands of cells.
  const fill = () => detail.children.length === 1 && detail.append(...matrix(section, shown, dataset));
  detail.ontoggle = fill;
  function reveal(method) {
    const [owner, line] = section.lines[0];
    const cell = cellsOf(section, owner).get(method);
    if (section.cells.length === 1 && section.lines.length === 1 && cell) return openCell(section, line, method, cell);
    fill();
    detail.open = true;
    detail.scrollIntoView({ block: "nearest" });
  }
  const link = `#${new URLSearchParams({ table: section.id })}`;
  return make("section", {},
    make("small", {}, section.task), make("h2", {}, make("a", { href: link }, section.title)),
    dataset ? matrix(section, shown, dataset) : [...board(section, shown, reveal), detail],
    make("details", {}, make("summary", {}, "Protocol"), make("p", {}, section.paragraph)));
}

// The filters live in the address, so that a link opens the same view.
function render() {
  const chosen = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const select of form.querySelectorAll("select")) select.value = chosen[select.name] ?? "";
  const visible = sections.filter((section) =>
    (!chosen.task || section.task === chosen.task) && (!chosen.table || section.id === chosen.table)
    && (!chosen.family || section.board.rows.some((row) => row.group === chosen.family))
    && (!chosen.dataset || new Map(section.cells).has(chosen.dataset)));
  const cards = visible.map((section) => card(section, chosen));
  document.querySelector("main").replaceChildren(...cards, ...(cards.length ? [] : [make("p", {}, "No table matches these filters.")]));
}

function offer(name, pairs) {
  form.elements[name].append(...[...new Map(pairs)].map(([value, text]) => make("option", { value }, text)));
}
const plain = (names) => names.map((name) => [name, name]);
offer("task", plain(sections.map((section) => section.task)));
offer("table", sections.map((section) => [section.id, section.title]));
offer("family", plain(groups.filter((group) => sections.some((s) => s.board.rows.some((row) => row.group === group)))));
offer("dataset", plain(sections.flatMap((section) => section.cells.map(([name]) => name)).sort()));
form.onchange = () => { location.hash = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)); };
form.onreset = () => { location.hash = ""; };
addEventListener("hashchange", render);
render();
