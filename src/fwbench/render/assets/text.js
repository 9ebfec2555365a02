"use strict";

// Children are appended as nodes or as text, never parsed: that keeps a report's text from becoming markup.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const prose = (text) => text.split(/(?<!`)`([^`]+)`(?!`)/).map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));

function button(text, action) {
  const node = element("button", { type: "button" }, text);
  node.addEventListener("click", () => action(node));
  return node;
}

// `text` may be a function, for one that changes.
function copyButton(caption, text) {
  return button(caption, async (node) => {
    try {
      await navigator.clipboard.writeText(typeof text === "function" ? text() : text);
      node.textContent = "Copied";
    } catch {
      node.textContent = "Not allowed";
    }
    setTimeout(() => (node.textContent = caption), 1500);
  });
}
