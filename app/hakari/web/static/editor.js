// Keeps the preview beside a form up to date: a question, or a forecast. The server renders it.
const form = document.querySelector("form.editor");
const shown = form.querySelector(".shown");
const PAUSE_MS = 250;
let timer;
let latest = 0;

// button is the preview's own, which tries an answer.
async function refresh(button) {
  const turn = ++latest;
  const body = new FormData(form);
  body.delete("image");
  body.delete("once"); // a preview stores nothing
  if (button) body.set(button.name, button.value);
  const html = await fetch(form.dataset.preview, { method: "POST", body, redirect: "error" })
    .then((reply) => (reply.ok ? reply.text() : null))
    .catch(() => null);
  if (turn !== latest) return;
  form.querySelector(".stale").hidden = html !== null;
  if (html === null) return;
  const wasOpen = shown.querySelector(".trial[open]");
  const focused = shown.contains(document.activeElement) && document.activeElement;
  shown.innerHTML = html;
  if (wasOpen) shown.querySelector(".trial")?.setAttribute("open", "");
  if (focused) shown.querySelector(focused.name ? `[name="${focused.name}"]` : "summary")?.focus();
  if (button) form.querySelector(".tried").textContent = shown.querySelector("#try-marks")?.textContent;
}

form.querySelector(".preview-button").hidden = true;
form.addEventListener("input", ({ target }) => {
  if (shown.contains(target)) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});

function tryAnswer(event) {
  event.preventDefault();
  clearTimeout(timer);
  refresh(shown.querySelector("[name=try]"));
}

shown.addEventListener("click", (event) => event.target.name === "try" && tryAnswer(event));
// Enter in the answer that is tried must not save the question.
shown.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && event.target.matches("input")) tryAnswer(event);
});
