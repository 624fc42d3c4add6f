// Handing in and seeing results without a reload, and times in the reader's own zone.
// Every page works without this.
const DAY_SECONDS = 86400;
const localTime = new Intl.DateTimeFormat(undefined, {
  weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let timer;

function dress() {
  for (const time of document.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));
}

// Only what has changed is replaced, so that focus, and a file that is chosen, stay where they are.
function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const files = document.querySelector("[type=file]")?.files;
  for (const part of page.querySelectorAll("[data-live]")) {
    const old = document.getElementById(part.id);
    if (served.get(part.id) !== part.innerHTML) old.innerHTML = part.innerHTML;
    served.set(part.id, part.innerHTML);
    old.toggleAttribute("data-waiting", part.hasAttribute("data-waiting"));
    old.dataset.changesIn = part.dataset.changesIn ?? "";
  }
  const input = document.querySelector("[type=file]");
  if (input && files?.length) input.files = files;
  const news = document.getElementById("news");
  const said = document.querySelector("[data-news]")?.textContent ?? "";
  if (news && news.textContent !== said) news.textContent = said;
  dress();
}

function watch(pause = 250) {
  clearTimeout(timer);
  const changesIn = Number(document.getElementById("door")?.dataset.changesIn || Infinity);
  const isWaiting = document.querySelector("[data-waiting]");
  if (!isWaiting && changesIn > DAY_SECONDS) return;
  timer = setTimeout(async () => {
    const reply = await fetch(location.pathname).catch(() => null); // the site may be restarting
    if (reply?.ok) show(await reply.text());
    watch(Math.min(pause * 1.3, 4000));
  }, isWaiting ? pause : Math.max(changesIn, 0) * 1000 + 500);
}

function refuse(why) {
  const refusal = document.getElementById("refusal");
  refusal.textContent = why;
  refusal.hidden = false;
}

async function handIn(form) {
  const limit = Number(form.dataset.maxBytes);
  if (form.elements.file.files[0].size > limit) return refuse(`The file is larger than the limit of ${limit / 1e6} MB. Nothing was handed in.`);
  const button = form.querySelector("button");
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Sending…" });
  const reply = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
  const html = await reply?.text().catch(() => "");
  Object.assign(button, { disabled: false, textContent: label });
  if (!reply?.ok || !html) {
    const why = new DOMParser().parseFromString(html ?? "", "text/html").getElementById("why")?.textContent;
    return refuse(why ?? "There is no receipt. Check your connection, reload this page to see whether it arrived, and try again.");
  }
  form.reset();
  document.getElementById("refusal").hidden = true;
  history.replaceState(null, "", reply.url);
  show(html);
  document.getElementById("results").focus();
  watch();
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "hand-in") return;
  event.preventDefault();
  handIn(event.target);
});

// Anywhere on the page, since a file that missed would be opened in the page's place.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    const input = document.querySelector("[type=file]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind !== "drop") return;
    if (event.dataTransfer.files.length !== 1) return refuse("Drop one file. To hand in several, zip them.");
    input.files = event.dataTransfer.files;
    input.form.querySelector("button").focus();
  });
}

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copies) return;
  const field = document.getElementById(target.dataset.copies);
  field.select();
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.filters) return;
  const typed = target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll(`#${target.dataset.filters} tbody tr`)) row.hidden = !row.cells[0].textContent.toLowerCase().includes(typed);
});

dress();
watch();
