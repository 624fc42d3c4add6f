// Keys, the running total, and enlarging a picture. Every page works without this.
const form = document.getElementById("mark");
const answer = document.getElementById("answer");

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

function reuseComment({ target }) {
  const comment = form.elements.comment;
  comment.value = [comment.value, target.value].filter(Boolean).join("\n");
  target.value = "";
  answer.focus({ preventScroll: true });
  comment.dispatchEvent(new Event("input", { bubbles: true }));
}

function use(control) {
  unfold(control.matches("summary") ? control.parentElement.parentElement : control);
  if (control.matches("summary:not(.margined *)")) control.parentElement.open = true;
  if (control.matches("a, button, [type=checkbox]")) return control.click();
  control.focus();
  control.select?.();
  if (control.matches("select")) control.showPicker?.();
}

// The lines of an answer are one stop for Tab, and the arrows move among them.
function stepThroughLines() {
  const lines = [...document.querySelectorAll(".margined summary")];
  const first = lines.find((one) => one.dataset.key) ?? lines[0];
  if (first) first.dataset.key = "l";
  lines.forEach((line, position) => {
    line.tabIndex = line === first ? 0 : -1;
    line.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      lines[position + step]?.focus();
    });
    line.addEventListener("click", (event) => {
      event.preventDefault();
      const words = line.nextElementSibling;
      line.parentElement.open = !line.parentElement.open || Boolean(words.value); // words never fold away
      words.focus();
    });
  });
}

function enlarge(picture) {
  const dialog = Object.assign(document.createElement("dialog"), { ariaLabel: picture.alt });
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  dialog.append(close, Object.assign(new Image(), { src: picture.src, alt: picture.alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    document.activeElement.closest(".enlarge")?.closest("#answer")?.focus({ preventScroll: true });
  });
  document.body.append(dialog);
  dialog.showModal();
}

function letPicturesEnlarge() {
  for (const picture of document.querySelectorAll("main img")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "enlarge", title: "Enlarge (Z)" });
    if (picture.matches("#answer img:not(.changed *)")) button.dataset.key = "z";
    picture.replaceWith(button);
    button.append(picture);
    button.addEventListener("click", () => enlarge(picture));
  }
}

function letAllBeTicked() {
  const all = document.getElementById("all");
  if (!all) return;
  all.hidden = false;
  all.addEventListener("input", () => all.form.querySelectorAll("[name=row]").forEach((row) => (row.checked = all.checked)));
}

function onKey(event) {
  const { key, target } = event;
  if (document.querySelector("dialog[open]")) return;
  if (key === "Enter" && event.repeat && !event.shiftKey) return event.preventDefault(); // held down, it would agree to a question unread
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "Escape") return form ? answer.focus({ preventScroll: true }) : target.blur();
  if (key.startsWith("Arrow") && (event.shiftKey || target.scrollWidth > target.clientWidth)) return;
  if (key === "Enter" && form) {
    // In a comment, Shift+Enter starts a new line.
    const isOurs = target.form === form ? !target.matches("button, select") : target.matches("body, section");
    if (!isOurs || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  } else if (!isTyping && !isCommand && !event.altKey && !event.repeat) {
    const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key.split(" ").includes(key.toLowerCase()));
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
stepThroughLines();
letPicturesEnlarge();
letAllBeTicked();
document.addEventListener("keydown", onKey);
if (form) {
  let isSent = false;
  form.addEventListener("submit", (event) => {
    if (isSent) event.preventDefault(); // a second one would collide with the first
    isSent = true;
  });
  addEventListener("pageshow", () => (isSent = false));
  form.addEventListener("input", onInput);
  document.getElementById("reuse")?.addEventListener("change", reuseComment);
  onInput({ target: form });
}
