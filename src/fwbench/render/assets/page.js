// The parts of the report's page that all its scripts use.

const scenarioRows = (table) => [...table.querySelectorAll("tr[data-row]")];
const about = JSON.parse(document.getElementById("rows").textContent);

// Without hyphens, "timeout" finds "time-out"; without its last s, "payments" finds "payment".
const plain = (text) => text.toLowerCase().replaceAll("-", "");
function hasWords(row, query) {
  const known = plain(about[row.dataset.row].words);
  return plain(query).split(/\s+/).every((word) => known.includes(word.replace(/(?<=...)s$/, "")));
}

// What the reader chooses goes into the address, whose fragment then names the place where it was chosen.
function remember(choices, fragment) {
  const address = new URL(location.href);
  for (const [name, values] of Object.entries(choices)) {
    address.searchParams.delete(name);
    for (const value of values) if (value) address.searchParams.append(name, value);
  }
  address.hash = fragment;
  history.replaceState(history.state, "", address);
}

// The names of the full table's choices in the address.
const CHOICES = ["q", "suite", "threat", "framework", "verdict", "by", "tick"];
const choosesRows = () => CHOICES.some((name) => new URLSearchParams(location.search).has(name));
