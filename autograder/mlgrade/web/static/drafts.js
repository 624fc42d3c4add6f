// What is typed in a form stays in this browser until the desk says that it is saved.
const PREFIX = "mlgrade-draft ";
const KEPT_MILLISECONDS = 14 * 24 * 3600 * 1000;

const isTyped = (control) => control.name && (control.type !== "hidden" || control.name.startsWith("line-"));
const isBox = (control) => control.type === "checkbox";
// A student's box is known by its alias, with which its value starts.
const idOf = (control) => (isBox(control) ? `${control.name} ${control.value.split(" ")[0]}` : control.name);
const stateOf = (control) => (isBox(control) ? control.checked : control.value);

function asServed(control) {
  if (isBox(control)) return control.defaultChecked;
  if (control.options) return ([...control.options].find((one) => one.defaultSelected) ?? control.options[0]).value;
  return control.type === "hidden" ? null : control.defaultValue;
}

function keep(form) {
  const { draft } = form.elements;
  const controls = [...form.elements].filter(isTyped);
  const isSentBack = "isSentBack" in draft.dataset;
  const changed = controls.filter((one) => isSentBack || stateOf(one) !== asServed(one));
  if (!changed.length) return localStorage.removeItem(PREFIX + draft.value);
  // A mark is kept whole. Of anything else, only the edits, so that others' can stand beside them.
  const isKept = (one) => changed.includes(one) || (form.id === "mark" && !one.name.startsWith("line-"));
  const fields = controls.filter(isKept).filter((one) => one.value || one.defaultValue || !one.name.startsWith("line-"));
  const seen = [...form.querySelectorAll("[data-seen]")];
  const kept = {
    at: Date.now(),
    fields: Object.fromEntries(fields.map((one) => [idOf(one), stateOf(one)])),
    seen: Object.fromEntries(seen.map((one) => [idOf(one), one.value])),
  };
  localStorage.setItem(PREFIX + draft.value, JSON.stringify(kept));
}

function unfold(control) {
  for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function restore(form) {
  const name = PREFIX + form.elements.draft.value;
  const kept = JSON.parse(localStorage.getItem(name));
  if (!kept) return;
  const controls = new Map([...form.elements].filter(isTyped).map((one) => [idOf(one), one]));
  let differs = false;
  for (const [id, state] of Object.entries(kept.fields)) {
    const control = controls.get(id);
    if (control && state !== asServed(control)) {
      control[isBox(control) ? "checked" : "value"] = state;
      unfold(control);
      differs = true;
    } else if (!control && id.startsWith("line-")) {
      // It was typed beside another member's code, and is saved with the rest.
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: id, value: state }));
      differs = true;
    }
  }
  if (!differs) return localStorage.removeItem(name);
  // It answers what was on show then, so that a change made since is still asked about.
  for (const control of form.querySelectorAll("[data-seen]")) control.value = kept.seen[idOf(control)] ?? control.value;
  const notice = form.querySelector(".draft");
  notice.hidden = false;
  unfold(notice);
  notice.querySelector("button").addEventListener("click", () => {
    localStorage.removeItem(name);
    form.reset();
    location.reload();
  });
}

function forgetTheSavedAndTheOld() {
  for (const said of document.querySelectorAll("[data-saved]")) localStorage.removeItem(PREFIX + said.dataset.saved);
  for (const name of Object.keys(localStorage).filter((one) => one.startsWith(PREFIX))) {
    if (Date.now() - JSON.parse(localStorage.getItem(name)).at > KEPT_MILLISECONDS) localStorage.removeItem(name);
  }
}

forgetTheSavedAndTheOld();
for (const { form, dataset } of document.querySelectorAll("[name=draft]")) {
  if (form.querySelector(".draft")) "isSentBack" in dataset ? keep(form) : restore(form);
}
document.addEventListener("input", ({ target }) => target.form?.querySelector(".draft") && keep(target.form));
