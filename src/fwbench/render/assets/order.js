// The order of the systems in the first table, by the scenarios that the reader has ticked. `wording.ORDER` states the rule.

const order = document.getElementById("order");
const ticks = [...tables[0].querySelectorAll("[name=tick]")];
const groupTicks = [...tables[0].querySelectorAll(".group input")];
const ticksUnder = (box) => [...box.closest("tbody").querySelectorAll("tr:not([hidden]) [name=tick]")];

// As the page was written: each system with its headings, and every cell of the table that moves with it.
const systems = [...Map.groupBy(tables[0].tHead.querySelectorAll("[data-framework]"), (each) => each.dataset.framework).values()].map((own) => {
  const headings = own.filter((each) => each.scope === "col");
  const below = [...tables[0].querySelectorAll(".figures, [data-row]")].flatMap((row) => headings.map((heading) => row.cells[heading.cellIndex]));
  return { headings, cells: [...own, ...below] };
});

const ahead = (one, other) => other.framework - one.framework || other.app - one.app || one.open - other.open;
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });
const ordinal = (place) => place + { one: "st", two: "nd", few: "rd", other: "th" }[ordinals.select(place)];

let arranged = systems;
function arrange(wanted) {
  if (wanted.every((system, index) => system === arranged[index])) return;
  arranged = wanted;
  for (const cell of wanted.flatMap((system) => system.cells)) cell.parentElement.append(cell);
}

function applyOrder() {
  if (!ticks.length) return;
  const rows = tickedRows(tables[0]);
  const ranked = systems
    .map((system) => {
      const decides = order.elements.by?.value === "reference" ? system.headings[0] : system.headings.at(-1);
      return { system, decides, ...tally(rows, decides.cellIndex) };
    })
    .sort(ahead);
  const told = ranked.map((each) => {
    const place = ordinal(ranked.findIndex((other) => !ahead(each, other)) + 1);
    for (const heading of each.system.headings) {
      heading.querySelector(".place").textContent = rows.length && heading === each.decides ? place : "";
    }
    return `${place} ${each.decides.dataset.title} (${each.open} red)`;
  });
  arrange(ranked.map((each) => each.system));
  order.elements.untick.disabled = !rows.length;
  order.elements.ticked.value = `${rows.length} ticked`;
  order.elements.places.value = rows.length ? told.join(", ") : "";
}

function showGroupTicks() {
  for (const box of groupTicks) {
    const own = ticksUnder(box);
    box.checked = own.every((each) => each.checked);
    box.indeterminate = !box.checked && own.some((each) => each.checked);
  }
}

for (const box of groupTicks) {
  box.addEventListener("input", () => {
    for (const each of ticksUnder(box)) each.checked = box.checked;
  });
}
