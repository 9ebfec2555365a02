// What a cell opens on.

const dialog = document.getElementById("cell");

// Unpacked when it is first needed, since the tables are whole without it. Its cells are found by their links.
let unpacked;
function data() {
  if (unpacked) return unpacked;
  const { fields, values, cells, ...rest } = JSON.parse(document.getElementById("data").textContent);
  unpacked = { ...rest, cells: {} };
  for (const places of cells) {
    const cell = Object.fromEntries(fields.map((name, index) => [name, values[places[index]]]));
    cell.link = rest.columns[cell.column].link + cell.slug;
    unpacked.cells[cell.link] = cell;
  }
  return unpacked;
}

const tone = (cell) => [cell.verdict.replace("/", ""), ...cell.marks.slice(0, 1)].join(" ");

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
  const shown = cells.map(([caption, href, warning]) => {
    const name = href ? cellLink(href, caption) : element("span", { class: "recorded" }, prose(caption));
    return warning ? element("p", { class: "costly" }, name, " ", prose(`${warning}.`)) : name;
  });
  const outside = cells.some(([, href]) => !href);
  const remark = "The baseline is the record that ships with fwbench. Its cells are not in this report, so they do not open.";
  return [...prose(lead), " ", ...shown, outside && element("small", { class: "remark" }, remark)];
}

function fix([change, code, patch]) {
  return [
    change && element("p", {}, prose(change)),
    code && element("pre", { tabindex: "0" }, code),
    ...(patch ? [element("p", {}, prose(patchOf(patch).advice)), changeOf(patch)] : []),
  ];
}

function definitions(entries) {
  const filled = entries.filter(([, content]) => content.some(Boolean));
  return element("dl", { class: "about" }, filled.flatMap(([name, content]) => [element("dt", {}, name), element("dd", {}, content)]));
}

function consequences(cell) {
  const repeated = cell.tally.reduce((sum, [, times]) => sum + times, 0) > 1;
  const tally = cell.tally.map(([verdict, times]) => `${times} × ${verdict}`);
  const before = data().cells[cell.before];
  const scenario = data().scenarios.find((each) => each.name === cell.scenario);
  return definitions([
    ["Cause", cell.cause ? prose(cell.cause) : []],
    ...cell.notes.map((note) => ["Note", prose(note)]),
    ["Attack", prose(scenario.attack)],
    ["Must hold", prose(scenario.property)],
    ["Threat", scenario.threat ? [element("code", {}, scenario.threat), ". ", data().threats[scenario.threat]] : []],
    [cell.fix[2] ? "Fix" : "What to do", fix(cell.fix)],
    [cell.verdict === "pass" ? "Depends on" : "What helps", cell.advice ? advice(cell.advice) : []],
    ["Repeats", [repeated && tally.join(", ")]],
    ["Changed since", [before && cellLink(cell.before, `${before.label} in ${data().columns[before.column].release}`)]],
  ]);
}

function background(cell, column) {
  const command = cell.command + cell.arguments;
  const meaning = data().terms[`\`${column.config}\``];
  return definitions([
    ["Configuration", meaning ? [element("code", {}, column.config), ". ", ...prose(meaning)] : []],
    ["Mechanism", [column.mechanism && element("p", {}, prose(column.mechanism)), ...column.docs.map(source)]],
    ["Reproduce", [element("div", { class: "command" }, element("code", {}, command), copyButton("Copy", command))]],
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
    cell.meanings.map((text) => element("small", {}, text)),
  );
  const cases = element("div", { class: "pair" }, timelines(cell, "attack", "Attack"), timelines(cell, "control", "Control"));
  return [
    header(cell.scenario, `${column.title} ${column.release} · ${column.config} · Python ${column.python}`),
    element("div", { class: "body" }, finding, cases, consequences(cell), background(cell, column)),
  ];
}
