// The keyboard: the cells of a table are one stop for Tab, and the arrow keys move within it.

const STOPS = "a, input, summary";
const stopsIn = (node) => [...(node?.querySelectorAll(STOPS) ?? [])].filter((each) => each.checkVisibility() && !each.closest(".patch"));

function offerToTab(table, stop) {
  table.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  stop?.setAttribute("tabindex", "0");
}

function neighbour(table, stop, key) {
  const { cellIndex, parentElement: row } = stop.closest("th, td");
  const rows = [...table.rows];
  const across = stopsIn(row);
  // Where a guardrail's scenarios have no stop in this column, down from its name leads to their first cell.
  const down = rows.flatMap((each) => (cellIndex ? stopsIn(each.cells[cellIndex]) : stopsIn(each).slice(0, 1)));
  return {
    ArrowLeft: across[across.indexOf(stop) - 1],
    ArrowRight: across[across.indexOf(stop) + 1],
    ArrowUp: down[down.indexOf(stop) - 1] ?? stopsIn(row.parentElement.querySelector(".states"))[0],
    ArrowDown: down[down.indexOf(stop) + 1],
    Home: across[0],
    End: across.at(-1),
  }[key];
}

// To the browser, what lies under the sticky heading is in view. The heading's height depends on the names in it.
function uncover(node) {
  node.style.scrollMarginTop = `${node.closest("table").tHead.offsetHeight + 8}px`;
  node.scrollIntoView({ block: node.matches("tbody") ? "start" : "nearest", inline: "nearest" });
}

for (const table of document.querySelectorAll(".matrix")) {
  for (const stop of table.querySelectorAll("a, input")) stop.tabIndex = -1;
  table.addEventListener("focusin", ({ target }) => {
    if (!target.matches("summary, .patch *")) offerToTab(table, target);
    if (target.matches(":focus-visible")) uncover(target);
  });
  table.addEventListener("keydown", (event) => {
    if (event.target.closest(".patch")) return;
    const next = /^(Arrow|Home|End)/.test(event.key) && !event.altKey && !event.metaKey && neighbour(table, event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    uncover(next);
  });
}
