// Keys, and the running total. Every page works without this.
const form = document.getElementById("mark");

function showTotal() {
  const { start, outOf } = form.dataset;
  const items = [...form.querySelectorAll("[data-points]:checked")];
  const typed = form.elements.full.checked ? outOf : form.elements.points.value.trim().replace(",", ".");
  const total = items.reduce((sum, item) => sum + Number(item.dataset.points), Number(typed || start));
  const isMarked = (typed || items.length) && !Number.isNaN(total);
  form.querySelector("output").value = isMarked ? +Math.min(Math.max(total, 0), outOf).toFixed(2) : "–";
}

function onInput({ target }) {
  // An item that adds is given instead of full marks, and one that deducts is taken from them.
  if (target.checked && target.dataset.points > 0) form.elements.full.checked = false;
  const ticked = document.getElementById("ticked");
  if (ticked) ticked.textContent = form.querySelectorAll("[name=student]:checked").length;
  showTotal();
}

// Saving the rubric reloads the page, which must not cost the mark in hand.
function keepDraft() {
  sessionStorage.setItem(location.pathname, new URLSearchParams(new FormData(form)));
}

function restoreDraft() {
  const draft = new URLSearchParams(sessionStorage.getItem(location.pathname) ?? "");
  sessionStorage.removeItem(location.pathname);
  if (!draft.has("comment")) return;
  // The draft answers the marks that were on show then, so that one saved since is still asked about.
  for (const student of form.querySelectorAll("[name=student]")) {
    const alias = student.value.split(" ")[0];
    student.value = draft.getAll("student").find((stamp) => stamp.startsWith(`${alias} `)) ?? student.value;
  }
  for (const control of form.querySelectorAll("[name]:not([type=hidden])")) {
    if (control.type === "checkbox") control.checked = draft.getAll(control.name).includes(control.value);
    else control.value = draft.get(control.name);
  }
}

function reuseComment({ target }) {
  const comment = form.elements.comment;
  comment.value = [comment.value, target.value].filter(Boolean).join("\n");
  target.value = "";
  target.blur();
}

function use(control) {
  const folded = control.closest("details");
  if (folded) folded.open = true;
  if (control.matches("a, button, [type=checkbox]")) return control.click();
  control.focus();
  control.select?.();
  if (control.matches("select")) control.showPicker?.();
}

function onKey(event) {
  const { key, target } = event;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "Escape") return target.blur();
  if (key === "Enter" && form) {
    // In a comment, Shift+Enter starts a new line.
    const isOurs = form.contains(target) ? !target.matches("a, button, summary, select") : target === document.body;
    if (!isOurs || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  } else if (!isTyping && !isCommand && !event.altKey && !event.repeat) {
    const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key.toLowerCase());
    if (!control) return;
    event.preventDefault();
    use(control);
  }
}

// A browser's windows share one session, so each keeps the name that was given in it.
function keepOwnName() {
  const naming = document.getElementById("naming");
  naming?.addEventListener("submit", () => sessionStorage.setItem("marker", naming.elements.name.value));
  const name = sessionStorage.getItem("marker") ?? document.querySelector("[name=marker]")?.value;
  if (!name || naming || !document.getElementById("marker")) return;
  sessionStorage.setItem("marker", name);
  document.getElementById("marker").textContent = name;
  for (const field of document.querySelectorAll("[name=marker]")) field.value = name;
}

keepOwnName();
document.addEventListener("keydown", onKey);
if (form) {
  let isSent = false;
  form.addEventListener("submit", (event) => {
    if (isSent) event.preventDefault(); // a second one would collide with the first
    isSent = true;
  });
  addEventListener("pageshow", () => (isSent = false));
  form.addEventListener("input", onInput);
  document.querySelector("form.rubric").addEventListener("submit", keepDraft);
  document.getElementById("reuse")?.addEventListener("change", reuseComment);
  restoreDraft();
  onInput({ target: form });
}
