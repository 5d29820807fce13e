// Keeps the preview beside a form up to date: a question, or a forecast. The server renders it.
const form = document.querySelector("form.editor");
const PAUSE_MS = 250;
let timer;
let latest = 0;

async function refresh() {
  const turn = ++latest;
  const body = new FormData(form);
  body.delete("image");
  body.delete("once"); // a preview stores nothing
  const html = await fetch(form.dataset.preview, { method: "POST", body, redirect: "error" })
    .then((reply) => (reply.ok ? reply.text() : null))
    .catch(() => null);
  if (turn !== latest) return;
  form.querySelector(".stale").hidden = html !== null;
  if (html !== null) form.querySelector(".shown").innerHTML = html;
}

form.querySelector(".preview-button").hidden = true;
form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});
