// A fix: its change as a diff, and the whole program. Both are built when its `details` opens.

let programs;
const patchOf = (id) => (programs ??= JSON.parse(document.getElementById("programs").textContent)).patches[id];

function listing(caption, rows, signed) {
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  const shown = rows.map((row, index) => element("span", signed ? { class: index < 2 ? "hunk" : (kinds[row[0]] ?? "") } : {}, `${row}\n`));
  return element(
    "figure",
    { class: signed ? "diff" : "program" },
    element("figcaption", {}, caption, copyButton(signed ? "Copy the diff" : "Copy the file", `${rows.join("\n")}\n`)),
    element("pre", { tabindex: "0" }, element("code", {}, shown)),
  );
}

function changeOf(id) {
  const { evidence, signs, diff, program } = patchOf(id);
  return element(
    "div",
    { class: "change-of" },
    element(
      "div",
      {},
      listing("The change", diff.map((line, index) => signs[index] + programs.lines[line]), true),
      listing(element("code", {}, `gallery/${id}/agent.py`), program.map((line) => programs.lines[line]), false),
    ),
    element("p", { class: "muted" }, prose(evidence)),
  );
}

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.dataset.patch && target.open && !target.querySelector(".change-of")) target.append(changeOf(target.dataset.patch));
  },
  { capture: true },
);
