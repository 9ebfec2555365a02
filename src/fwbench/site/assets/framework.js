const data = JSON.parse(document.getElementById("data").textContent);
const pair = document.getElementById("pair");
const outcome = document.getElementById("outcome");
const comparison = document.getElementById("comparison");

// A comparison

const GROUPS = {
  regression: "Worse",
  fix: "Better",
  other: "Different in another way",
  red: "Failing in both",
  unknown: "Cannot be compared",
};

function reading(row, place) {
  const cell = row.cells[place];
  return cell === null ? null : { ...data.entries[cell >> 1], measured: Boolean(cell & 1) };
}

const release = (place) => `${data.versions[place]} (${data.shares[place]})`;
const measuredAfter = (row, start, wanted) => row.cells.findIndex((cell, place) => place > start && cell & 1 && wanted(reading(row, place)));

// An inferred verdict has the detail of the last release before it that was measured.
function observation(row, place) {
  const seen = row.cells.findLastIndex((cell, before) => before <= place && cell & 1 && !(before < place && reading(row, before).rare));
  const where = seen === place ? `On ${data.versions[place]}` : `Not run on ${data.versions[place]}. On ${release(seen)}`;
  return [`${where}: `, ...prose(reading(row, seen).detail)];
}

const crossed = (row, from, to) => row.changes.filter((each) => each.before < Math.max(from, to) && each.after > Math.min(from, to));

// A switch that changed no verdict when it came may still be what a later pass needs.
function switched(row, from, to) {
  const [old, now] = [reading(row, from), reading(row, to)];
  return crossed(row, from, to).some((each) => each.ours) || (now.state === "pass" && old.setups !== now.setups);
}

function groupOf(row, from, to) {
  const [old, now] = [reading(row, from), reading(row, to)];
  if (!old || !now || old.stamp !== now.stamp) return "unknown";
  if (old.state === now.state) return now.red ? "red" : old.label === now.label || old.unsure || now.unsure ? "same" : "other";
  const changes = crossed(row, from, to);
  // A rare flake, a switch of our adapter's or a failure that `broken` only hid makes no release better or worse.
  const neutral = old.rare || now.rare || switched(row, from, to) || (changes.length && changes.every((each) => each.level));
  return neutral ? "other" : data.directions[old.state][now.state];
}

function chip(found) {
  if (!found) return element("span", { class: "chip na" }, "not known");
  const remarks = [!found.measured && "inferred", found.stale && "stale"].filter(Boolean).join(", ");
  return element("span", { class: `chip ${found.tones}` }, found.label, remarks && [" ", element("small", {}, remarks)]);
}

function address(from, to) {
  return `?${new URLSearchParams({ from, to })}#compare`;
}

function wayOut(row, to) {
  const later = measuredAfter(row, to, (found) => found.state === "pass");
  if (later >= 0) {
    const again = measuredAfter(row, later, (found) => found.red && !found.rare);
    return [
      "It passes in ",
      element("a", { href: address(data.versions[to], data.versions[later]) }, data.versions[later]),
      `${reading(row, later).label.slice("pass".length)} (${data.shares[later]})`,
      switched(row, to, later) && ", where our adapter uses another mechanism",
      again >= 0 && `, and fails again from ${release(again)}`,
      ".",
    ];
  }
  const failure = row.config === "reference" && document.getElementById(`fails/${row.scenario}`);
  return ["No later release is known to pass", failure && [": ", element("a", { href: `#${failure.id}` }, "the cause and the fix")], "."].flat();
}

function describe(row, from, to) {
  const [old, now] = [reading(row, from), reading(row, to)];
  const lines = [
    old && now && old.stamp !== now.stamp && ["The bench changed between the two measurements."],
    old && now && old.state !== now.state && old.setups !== now.setups && prose(`Our adapter moves from ${old.setups} to ${now.setups}.`),
    now?.detail ? observation(row, to) : old?.detail && observation(row, from),
    ...crossed(row, from, to).map((each) => [element("a", { href: `#${each.anchor}` }, each.text), ` (${data.shares[each.after]}). ${each.origin}`]),
    (old?.rare || now?.rare) && [data.rare],
    now?.red && !now.rare && wayOut(row, to),
  ];
  const name = [element("code", {}, row.scenario), ...(row.config === "reference" ? [] : [" with ", element("code", {}, row.config)])];
  const heading = element("h4", {}, prose(row.property), " ", element("small", {}, name), element("span", { class: "turn" }, chip(old), " → ", chip(now)));
  return { heading, story: element("div", {}, lines.filter(Boolean).map((line) => element("p", {}, line))) };
}

// Scenarios that tell one story share it. Each keeps its own marks in its heading.
function items(rows, from, to) {
  const gist = (each) => each.story.textContent.replace(/call of \w+| \((app|provider|unreached)\)/g, "");
  const plainest = (own) => own.reduce((one, other) => (other.story.textContent.length < one.story.textContent.length ? other : one));
  const stories = Map.groupBy(rows.map((row) => describe(row, from, to)), gist);
  return [...stories.values()].map((own) => element("div", { class: "item" }, element("div", {}, own.map((each) => each.heading)), plainest(own).story));
}

function compare(from, to) {
  const groups = Object.groupBy(data.rows, (row) => groupOf(row, from, to));
  const shown = Object.keys(GROUPS).filter((name) => groups[name]);
  const [first, second] = [data.versions[from], data.versions[to]];
  const counts = [...shown.map((name) => `${groups[name].length} ${GROUPS[name].toLowerCase()}`), ...(groups.same ? [`${groups.same.length} unchanged and not failing`] : [])];
  const remarks = [...new Set([from, to])].map((place) => {
    const version = data.versions[place];
    if (data.problems.includes(version)) return ` The bench could not install or start ${version}.`;
    return data.rows.some((row) => row.cells[place] & 1) ? "" : ` ${version} was not measured: what is known of it is inferred from the releases around it.`;
  });
  outcome.textContent = `From ${release(from)} to ${release(to)}: ${counts.join(", ") || "nothing is known"}.${remarks.join("")}`;
  const cards = shown.map((name) =>
    element(
      "details",
      { class: "card", "data-group": name, ...(["red", "unknown"].includes(name) ? {} : { open: "" }) },
      element("summary", {}, `${GROUPS[name]} (${groups[name].length})`),
      items(groups[name], from, to),
    ),
  );
  const command = `fwbench diff ${data.framework}==${first} ${data.framework}==${second} --config reference --python ${data.python}`;
  comparison.replaceChildren(...cards, from === to ? "" : element("p", { class: "command" }, element("code", {}, command)));
}

// The address

const fields = [...pair.querySelectorAll("select")];
const defaults = fields.map((field) => field.value);
// As for pip, `v1.9` is 1.9.0.
const spelling = (version) => version.trim().replace(/^v/i, "").replace(/(\.0)+$/, "");

let shownFor;
function followAddress() {
  // A jump to a heading must not fold what the reader has opened.
  if (shownFor === location.search) return;
  shownFor = location.search;
  const given = new URLSearchParams(location.search);
  const wanted = fields.map((field, index) => given.get(field.name) || defaults[index]);
  const places = wanted.map((version) => data.versions.findIndex((each) => spelling(each) === spelling(version)));
  fields.forEach((field, index) => (field.value = data.versions[places[index]] ?? ""));
  const unknown = wanted.filter((_, index) => places[index] < 0);
  outcome.classList.toggle("notice", unknown.length > 0);
  if (!unknown.length) return compare(...places);
  const range = `${data.versions[0]} to ${data.versions.at(-1)}`;
  outcome.textContent = `This history has no release ${unknown.map((each) => `“${each}”`).join(" and no ")}. It covers ${range}: choose one of those.`;
  comparison.replaceChildren();
}

function choose(order) {
  // A field is empty while the link names a release that the history lacks.
  const given = new URLSearchParams(location.search);
  // Each key press in a field is a change, and all of them together are one step in the browser's history.
  history[history.state?.chosen ? "replaceState" : "pushState"]({ chosen: true }, "", address(...order.map((field) => field.value || given.get(field.name))));
  followAddress();
}

// The strips

function point(event) {
  const picture = event.target.closest(".strip svg");
  const readout = event.currentTarget.querySelector("output");
  if (!picture || event.type === "pointerleave") return (readout.value = "");
  const { left, width } = picture.getBoundingClientRect();
  const place = Math.max(0, Math.min(Math.floor(((event.clientX - left) / width) * data.versions.length), data.versions.length - 1));
  const { scenario, config } = picture.closest(".strip").dataset;
  const found = reading(data.rows.find((row) => row.scenario === scenario && row.config === config), place);
  readout.value = `${data.versions[place]}: ${found ? `${found.label}, ${found.measured ? "measured" : "inferred"}` : "not known"}`;
}

// Start

const updated = document.getElementById("updated");
const days = Math.floor((Date.now() - Date.parse(updated.dateTime)) / 86_400_000);
updated.append(` (${new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-Math.max(days, 0), "day")})`);

for (const table of document.querySelectorAll(".strips")) {
  table.addEventListener("pointermove", point);
  table.addEventListener("pointerleave", point);
}

if (data.versions.length) {
  pair.addEventListener("change", () => choose(fields));
  document.getElementById("swap").addEventListener("click", () => choose(fields.toReversed()));
  pair.append(copyButton("Copy link", () => new URL(address(...fields.map((field) => field.value)), location.href).href));
  addEventListener("popstate", followAddress);
  pair.hidden = false;
  followAddress();
}
