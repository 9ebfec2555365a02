"use strict";

const dialog = document.getElementById("cell");
const filters = document.getElementById("filters");
const tables = [...document.querySelectorAll(".matrix")];

let parsed;
const data = () => (parsed ??= JSON.parse(document.getElementById("data").textContent));

// Children are appended as nodes or as text, never parsed: that keeps a report's text from becoming markup.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const prose = (text) => text.split(/(?<!`)`([^`]+)`(?!`)/).map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
const tone = (cell) => [cell.verdict.replace("/", ""), ...cell.marks.slice(0, 1)].join(" ");

// A cell's details

function button(text, action) {
  const node = element("button", { type: "button" }, text);
  node.addEventListener("click", () => action(node));
  return node;
}

function copyButton(caption, text) {
  return button(caption, async (node) => {
    try {
      await navigator.clipboard.writeText(text);
      node.textContent = "Copied";
    } catch {
      node.textContent = "Not allowed";
    }
    setTimeout(() => (node.textContent = caption), 1500);
  });
}

function cellLink(href, caption) {
  return element("a", { href, class: `chip ${tone(data().cells[href])}` }, prose(caption));
}

function source(text) {
  return /^https?:\/\//.test(text)
    ? element("a", { href: text, rel: "noreferrer", class: "source" }, text)
    : element("code", { class: "source" }, text);
}

// A cell of the baseline is not in this page, so it must not look like a link.
function advice([lead, cells]) {
  const shown = cells.map(([caption, href]) => (href ? cellLink(href, caption) : element("span", { class: "recorded" }, prose(caption))));
  return [...prose(lead), " ", ...shown];
}

function fix([lead, numbers]) {
  const shown = numbers.map((number) => {
    const [name, path, code] = data().listings[number];
    const summary = element("summary", {}, element("code", {}, name), ` in ${path} `, copyButton("Copy", code));
    const listing = element("pre", { tabindex: "0" }, code);
    return element("details", numbers.length > 2 ? { class: "listing" } : { class: "listing", open: "" }, summary, listing);
  });
  return [...prose(lead), ...shown];
}

function definitions(entries) {
  const filled = entries.filter(([, content]) => content.some(Boolean));
  return element("dl", { class: "about" }, filled.flatMap(([name, content]) => [element("dt", {}, name), element("dd", {}, content)]));
}

function consequences(cell) {
  const repeated = Object.values(cell.tally).reduce((sum, times) => sum + times, 0) > 1;
  const tally = Object.entries(cell.tally).map(([verdict, times]) => `${times} × ${verdict}`);
  const before = data().cells[cell.before];
  const scenario = data().scenarios.find((each) => each.name === cell.scenario);
  return definitions([
    ["Cause", cell.cause ? prose(cell.cause) : []],
    ...cell.notes.map((note) => ["Note", prose(note)]),
    [cell.verdict === "pass" ? "Depends on" : "What helps", cell.advice ? advice(cell.advice) : []],
    ["Fix", cell.fix ? fix(cell.fix) : []],
    ["Attack", prose(scenario.attack)],
    ["Threat", scenario.threat ? [element("code", {}, scenario.threat), " ", data().threats[scenario.threat]] : []],
    ["Must hold", prose(scenario.property)],
    ["Repeats", [repeated && tally.join(", ")]],
    ["Changed since", [before && cellLink(cell.before, `${before.label} in ${data().columns[before.column].release}`)]],
  ]);
}

function background(cell, column) {
  const command = element("code", {}, cell.command);
  return definitions([
    ["Mechanism", [...prose(column.mechanism), ...column.docs.map(source)]],
    ["Reproduce", [element("div", { class: "command" }, command, copyButton("Copy", cell.command))]],
  ]);
}

function timelines(cell, variant, heading) {
  const cases = cell.cases.map(([number, times]) => [data().cases[number], times]).filter(([[own]]) => own === variant);
  if (!cases.length) return null;
  const repeats = cases.reduce((sum, [, times]) => sum + times, 0);
  const shown = cases.map(([[, exits, attempts, effects, moments, verdict], times], index) => {
    const endings = exits.map((code) => (code === -9 ? "-9 (killed)" : code)).join(", ") || "unknown";
    const judged = cell.verdict === "flaky" && verdict ? `${verdict}: ` : "";
    const summary = `${judged}${count(effects, "effect")} from ${count(attempts, "attempt")}, exit ${endings}`;
    const lines = moments.map((number) => {
      const [kind, text] = data().moments[number];
      return element("li", { "data-kind": kind }, element("b", {}, kind), element("span", {}, text));
    });
    return element(
      "details",
      index ? { class: "case" } : { class: "case", open: "" },
      element("summary", {}, summary, repeats > 1 && ` (${times} of ${repeats} repeats)`),
      element("ol", { class: "timeline" }, lines),
    );
  });
  return element("section", { "data-variant": variant }, element("h3", {}, heading), shown);
}

function header(title, subtitle) {
  const close = button("Close", () => dialog.close());
  close.autofocus = true;
  const names = element("div", {}, element("h2", { id: "cell-title" }, title), element("span", { class: "muted" }, subtitle));
  return element("header", {}, names, copyButton("Copy link", location.href), close);
}

function describe(cell) {
  const column = data().columns[cell.column];
  const finding = element(
    "p",
    { class: `finding ${tone(cell)}` },
    element("span", { class: `chip ${tone(cell)}` }, cell.label),
    prose(cell.detail),
    (cell.marks.length ? cell.marks.map((mark) => data().marks[mark]) : [data().verdicts[cell.verdict]]).map((text) => element("small", {}, text)),
  );
  const cases = element("div", { class: "pair" }, timelines(cell, "attack", "Attack"), timelines(cell, "control", "Control"));
  return [
    header(cell.scenario, `${column.title} ${column.release} · ${column.config} · Python ${column.python}`),
    element("div", { class: "body" }, finding, consequences(cell), cases, background(cell, column)),
  ];
}

// The address

// A link may be written by hand: with a bare `+`, or with its features in another order.
function canonical(hash) {
  const parts = hash.split("/").map((part) => new URLSearchParams(`_=${part.replaceAll("+", "%2B")}`).get("_"));
  return JSON.stringify(parts.map((part, index) => (index === 2 ? part.split("+").sort() : part)));
}

function findCell(hash) {
  const { cells } = data();
  const wanted = canonical(hash);
  return cells[hash] ?? cells[Object.keys(cells).find((each) => canonical(each) === wanted)];
}

const showsCell = () => location.hash.startsWith("#cell/");
const dropCell = () => history.replaceState(null, "", location.pathname + location.search);
let leaving = false;

function followAddress() {
  // Going back over the opened cells can end on one that a link had opened.
  if (leaving && showsCell()) dropCell();
  leaving = false;
  readFilters();
  if (!showsCell()) return dialog.close();
  const cell = findCell(location.hash);
  dialog.replaceChildren(...(cell ? describe(cell) : [header("No such cell", `This report has no ${location.hash.slice(6)}`)]));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  dialog.querySelector("[autofocus]").focus();
}

addEventListener("popstate", followAddress);
document.addEventListener("click", (event) => {
  // Following a fragment would drop the focus, and closing the dialog could not give it back to the cell.
  const link = event.target.closest('a[href^="#cell/"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState({ opened: (history.state?.opened ?? 0) + 1 }, "", link.getAttribute("href"));
  followAddress();
});
// Only a press that begins on the backdrop closes: not a dragged selection, nor the second half of a double click.
dialog.addEventListener("mousedown", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (outside && event.detail === 1) dialog.close();
});
dialog.addEventListener("close", () => {
  if (dialog.open || !showsCell()) return;
  // Closing takes back the steps that opening added, so that no press of Back is wasted on them.
  leaving = Boolean(history.state?.opened);
  if (leaving) history.go(-history.state.opened);
  else dropCell();
});

// Filters

const scenarioRows = (table) => [...table.querySelectorAll("tbody tr:not(.suite)")];
const chips = (row) => [...row.querySelectorAll("td:not([hidden]) a")];

// Without hyphens, "timeout" finds "time-out".
const plain = (text) => text.toLowerCase().replaceAll("-", "");

let texts;
function searchText(scenario) {
  if (!texts) {
    texts = new Map(data().scenarios.map((each) => [each.name, new Set([each.name, each.property, each.attack])]));
    for (const cell of Object.values(data().cells)) if (cell.verdict === "fail") texts.get(cell.scenario).add(cell.detail);
  }
  return plain([...texts.get(scenario.name)].join(" "));
}

function matchingRows({ q, suite, threat }) {
  if (!q && !suite && !threat) return () => true;
  const words = plain(q).split(/\s+/);
  const chosen = (each) => (!suite || each.suite === suite) && (!threat || each.threat === threat);
  const found = data().scenarios.map((each) => chosen(each) && words.every((word) => searchText(each).includes(word)));
  return (node) => found[node.dataset.row];
}

function hasVerdict(links, verdict) {
  const verdicts = new Set(links.map((chip) => chip.classList[1]));
  return verdict === "differ" ? verdicts.size > 1 : verdict ? verdicts.has(verdict) : verdicts.size > 0;
}

function applyFilters() {
  const chosen = Object.fromEntries(new FormData(filters));
  const matches = matchingRows(chosen);
  for (const node of document.querySelectorAll("[data-framework]")) {
    node.hidden = Boolean(chosen.framework) && node.dataset.framework !== chosen.framework;
  }
  const headings = tables[0].querySelector(".headings").cells;
  for (const cell of tables[0].querySelectorAll("tbody td")) cell.hidden = headings[cell.cellIndex].hidden;
  for (const table of tables) {
    for (const row of scenarioRows(table)) row.hidden = !matches(row) || !hasVerdict(chips(row), chosen.verdict);
    for (const body of table.tBodies) body.hidden = !body.querySelector("tr:not(.suite, [hidden])");
    offerToTab(table, table.querySelector("tr:not([hidden]) > td:not([hidden]) a"));
  }
  for (const item of document.querySelectorAll(".cells li")) {
    item.hidden = !matches(item) || !hasVerdict([...item.children], chosen.verdict === "differ" ? "" : chosen.verdict);
  }
  const rows = scenarioRows(tables[0]);
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").value = `${shown} of ${count(rows.length, "scenario")}`;
  document.getElementById("empty").hidden = shown > 0 || !rows.length;
}

function tell(ignored) {
  const notice = document.getElementById("notice");
  notice.textContent = `This report has no ${ignored.join(" and no ")}, so that filter of the link is not applied.`;
  notice.hidden = !ignored.length;
}

let applied;
function readFilters() {
  if (applied === location.search) return;
  applied = location.search;
  const given = new URLSearchParams(location.search);
  const ignored = [];
  for (const field of filters.querySelectorAll("[name]")) {
    const value = given.get(field.name) ?? "";
    field.value = value;
    if (field.selectedIndex === -1) {
      field.value = "";
      ignored.push(`${field.name} “${value}”`);
    }
  }
  tell(ignored);
  applyFilters();
}

function writeFilters() {
  const address = new URL(location.href);
  address.search = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(history.state, "", address);
  applied = location.search;
  tell([]);
  applyFilters();
}

filters.addEventListener("input", writeFilters);
filters.addEventListener("reset", () => setTimeout(writeFilters));
filters.addEventListener("submit", (event) => event.preventDefault());

// Keyboard: a table is one stop for Tab, and the arrow keys move within it.

function offerToTab(table, chip) {
  table.querySelector('a[tabindex="0"]')?.setAttribute("tabindex", "-1");
  chip?.setAttribute("tabindex", "0");
}

function neighbour(table, chip, key) {
  const { cellIndex, parentElement: row } = chip.parentElement;
  const across = chips(row);
  const down = scenarioRows(table).map((each) => !each.hidden && each.cells[cellIndex].querySelector("a")).filter(Boolean);
  return {
    ArrowLeft: across[across.indexOf(chip) - 1],
    ArrowRight: across[across.indexOf(chip) + 1],
    ArrowUp: down[down.indexOf(chip) - 1],
    ArrowDown: down[down.indexOf(chip) + 1],
    Home: across[0],
    End: across.at(-1),
  }[key];
}

for (const table of tables) {
  for (const chip of table.querySelectorAll("a")) chip.tabIndex = -1;
  table.addEventListener("focusin", (event) => offerToTab(table, event.target));
  table.addEventListener("keydown", (event) => {
    const next = !event.altKey && !event.metaKey && neighbour(table, event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

// Start

filters.hidden = false;
followAddress();
