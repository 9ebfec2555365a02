// Which rows and columns of the tables of verdicts are shown, and their totals.

const filters = document.getElementById("filters");
const tables = [...document.querySelectorAll(".verdicts")];
const chips = (row) => [...row.querySelectorAll("td:not([hidden]) a")];
const tickedRows = (table) => [...table.querySelectorAll("tr:has([name=tick]:checked)")];

const COUNTED = {
  framework: ".pass:not(.app, .provider, .unreached, .race)",
  app: ".pass:is(.app, .provider)",
  open: ".fail, .broken, .flaky, .race",
};

function tally(rows, cellIndex) {
  const having = (selector) => rows.filter((row) => row.cells[cellIndex].querySelector(selector)).length;
  return Object.fromEntries(Object.entries(COUNTED).map(([state, selector]) => [state, having(selector)]));
}

function showTotals(table) {
  const ticked = tickedRows(table);
  const rows = ticked.length ? ticked : scenarioRows(table).filter((row) => !row.hidden);
  table.querySelector(".counted").value = `(${rows.length} ${ticked.length ? "ticked" : "shown"})`;
  for (const line of table.querySelectorAll(".figures")) {
    for (const cell of line.querySelectorAll("td")) cell.textContent = tally(rows, cell.cellIndex)[line.dataset.state];
  }
}

function hasVerdict(links, verdict) {
  if (verdict === "differ") return new Set(links.map((chip) => chip.classList[1])).size > 1;
  return links.some((chip) => !verdict || chip.matches(`.${verdict}`));
}

function applyFilters() {
  const chosen = Object.fromEntries(new FormData(filters));
  const ticked = new Set(tickedRows(tables[0]).map((row) => row.dataset.row));
  const matches = (row) =>
    ["suite", "threat"].every((name) => !chosen[name] || about[row.dataset.row][name] === chosen[name]) &&
    hasWords(row, chosen.q) &&
    (chosen.verdict === "ticked" ? ticked.has(row.dataset.row) && hasVerdict(chips(row)) : hasVerdict(chips(row), chosen.verdict));
  for (const node of document.querySelectorAll("[data-framework]")) {
    node.hidden = Boolean(chosen.framework) && node.dataset.framework !== chosen.framework;
  }
  const headings = tables[0].querySelector(".headings").cells;
  for (const cell of tables[0].querySelectorAll(":is(tbody, .figures) td")) cell.hidden = headings[cell.cellIndex].hidden;
  for (const table of tables) {
    for (const row of scenarioRows(table)) row.hidden = !matches(row);
    for (const body of table.tBodies) body.hidden = !body.querySelector("tr[data-row]:not([hidden])");
    if (!table.contains(document.activeElement)) offerToTab(table, table.querySelector("tr:not([hidden]) > td:not([hidden]) a"));
    showTotals(table);
  }
  const rows = scenarioRows(tables[0]);
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").value = `${shown} of ${count(rows.length, "scenario")}`;
  document.getElementById("empty").hidden = shown > 0 || !rows.length;
}
