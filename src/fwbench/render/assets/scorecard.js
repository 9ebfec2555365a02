// The scorecard: which guardrails are shown, and which are unfolded.

const guardrails = [...document.querySelectorAll(".guardrail")];
const find = document.getElementById("find");
const unfold = (guardrail, open) => (guardrail.querySelector("details").open = open);

function applyFind() {
  for (const guardrail of guardrails) {
    const rows = scenarioRows(guardrail);
    for (const row of rows) row.hidden = !hasWords(row, find.value);
    guardrail.hidden = Boolean(find.value.trim()) && rows.every((row) => row.hidden);
    unfold(guardrail, Boolean(find.value.trim()));
  }
  document.querySelector(".summary").hidden = Boolean(find.value.trim());
  document.getElementById("unfound").hidden = guardrails.some((each) => !each.hidden);
}

function followGuardrail() {
  const wanted = new URLSearchParams(location.search).get("find") ?? "";
  const target = guardrails.find((each) => `#${each.id}` === location.hash);
  if (find.value !== wanted) {
    find.value = wanted;
    applyFind();
  }
  if (!target) return;
  target.hidden = false;
  unfold(target, true);
  uncover(target);
}

if (find) {
  find.addEventListener("input", () => {
    applyFind();
    remember({ find: [find.value] }, "scorecard");
  });
  for (const guardrail of guardrails) {
    guardrail.querySelector(".states").addEventListener("click", (event) => {
      event.preventDefault();
      const open = unfold(guardrail, !guardrail.querySelector("details").open);
      remember({}, open ? guardrail.id : "scorecard");
      offerToTab(guardrail.parentElement, open ? guardrail.querySelector("tr:not([hidden]) a") : null);
    });
  }
  addEventListener("hashchange", followGuardrail);
  addEventListener("load", followGuardrail);
}
