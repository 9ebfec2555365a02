// The address and the view, kept in step: filters and ticks are in the query, and the open cell is the fragment.

const selectors = [...document.querySelectorAll("#filters [name], #order select")];

function show(ignored) {
  const notice = document.getElementById("notice");
  notice.textContent = `This report has no ${ignored.join(" and no ")}, so that part of the link is not applied.`;
  notice.hidden = !ignored.length;
  applyOrder();
  applyFilters();
  showGroupTicks();
}

let applied;
function readChoices() {
  if (applied === location.search) return;
  applied = location.search;
  const given = new URLSearchParams(location.search);
  const ignored = [];
  for (const field of selectors) {
    const value = given.get(field.name) ?? "";
    field.value = value;
    if (field.selectedIndex === -1) {
      field.value = "";
      ignored.push(`${field.dataset.noun ?? field.name} “${value}”`);
    }
  }
  const wanted = new Set(given.getAll("tick"));
  for (const box of ticks) box.checked = wanted.delete(box.value);
  show([...ignored, ...[...wanted].map((name) => `scenario “${name}” to tick`)]);
}

function writeChoices() {
  const chosen = [...selectors, ...ticks.filter((box) => box.checked)];
  const values = (name) => chosen.filter((field) => field.name === name).map((field) => field.value);
  remember(Object.fromEntries(CHOICES.map((name) => [name, values(name)])), "table");
  applied = location.search;
  show([]);
}

document.getElementById("table").addEventListener("input", writeChoices);
filters.addEventListener("reset", () => setTimeout(writeChoices));
filters.addEventListener("submit", (event) => event.preventDefault());
order?.elements.untick.addEventListener("click", () => {
  for (const box of ticks) box.checked = false;
  writeChoices();
});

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

// A newest pin moves on, and links to its cells stay about. They open the same cell of the next release.
function findSuccessor(hash) {
  const release = /(?<=^#cell\/[^/]+-)\d+(\.\d+)+/;
  const order = new Intl.Collator("en", { numeric: true }).compare;
  const [old] = hash.match(release) ?? [];
  if (!old) return undefined;
  const wanted = canonical(hash.replace(release, ""));
  const alike = Object.keys(data().cells).filter((each) => release.test(each) && canonical(each.replace(release, "")) === wanted);
  const later = alike.filter((each) => order(each.match(release)[0], old) > 0);
  return data().cells[later.sort(order)[0]];
}

const showsCell = () => location.hash.startsWith("#cell/");
const dropCell = () => history.replaceState(null, "", location.pathname + location.search);
let leaving = false;

// A cell that a link opened is shown in its place, so that closing it leaves the reader there.
function reveal(link) {
  const chip = document.querySelector(`main a[href="${CSS.escape(link)}"]`);
  if (!chip) return;
  if (chip.closest(".guardrail")) unfold(chip.closest(".guardrail"), true);
  for (let fold = chip.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  chip.scrollIntoView({ block: "center" });
  chip.focus({ preventScroll: true });
}

function followAddress() {
  // Going back over the opened cells can end on one that a link had opened.
  if (leaving && showsCell()) dropCell();
  leaving = false;
  readChoices();
  if (!showsCell()) return dialog.close();
  const exact = findCell(location.hash);
  const cell = exact ?? findSuccessor(location.hash);
  const missing = `This report has no ${location.hash.slice(6)}`;
  if (cell && !dialog.open && !history.state?.opened) reveal(cell.link);
  dialog.replaceChildren(...(cell ? describe(cell) : [header("No such cell", missing)]));
  if (cell && !exact) dialog.firstChild.after(element("p", { class: "notice" }, `${missing}. This is the same cell of the next release that it has.`));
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
  justOpened = true;
});
// The second half of a double click on a cell lands on whatever the dialog has put there, such as Close.
let justOpened = false;
addEventListener(
  "click",
  (event) => {
    justOpened &&= event.detail > 1;
    if (!justOpened) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
// Only a press that begins on the backdrop closes: not a dragged selection, nor the second half of a double click.
dialog.addEventListener("mousedown", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (outside && event.detail === 1 && event.button === 0) dialog.close();
});
dialog.addEventListener("close", () => {
  if (dialog.open || !showsCell()) return;
  // Closing takes back the steps that opening added, so that no press of Back is wasted on them.
  leaving = Boolean(history.state?.opened);
  if (leaving) history.go(-history.state.opened);
  else dropCell();
});

followAddress();
// The filters have changed the page's height since the browser looked for the fragment, and an older link has none.
if (choosesRows() && !showsCell()) document.getElementById(location.hash.slice(1) || "table")?.scrollIntoView();
