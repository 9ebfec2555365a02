// The first view hands an address that it cannot show to the whole page: a cell, a filter, or a section that it lacks.

function forward() {
  const id = location.hash.slice(1);
  if (!choosesRows() && (!id || document.getElementById(id))) return;
  location.replace(document.getElementById("rows").dataset.fwbenchPage + location.search + location.hash);
}

addEventListener("hashchange", forward);
forward();
