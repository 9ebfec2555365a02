"use strict";

const dialog = document.getElementById("cell");
const tables = [...document.querySelectorAll(".matrix")];

// Unpacked when it is first needed, since the tables are whole without it. Its cells are found by their links.
let unpacked;
function data() {
  if (unpacked) return unpacked;
  const { fields, values, cells, ...rest } = JSON.parse(document.getElementById("data").textContent);
  unpacked = { ...rest, cells: {} };
  for (const places of cells) {
    const cell = Object.fromEntries(fields.map((name, index) => [name, values[places[index]]]));
    unpacked.cells[rest.columns[cell.column].link + cell.slug] = cell;
  }
  return unpacked;
}

// Children are appended as nodes or as text, never parsed: that keeps a report's text from becoming markup.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const prose = (text) => text.split(/(?<!`)`([^`]+)`(?!`)/).map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
const scenarioRows = (table) => [...table.querySelectorAll("tr[data-row]")];
