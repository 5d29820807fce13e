// Keeps each [data-follow] part of the page up to date: while the #follow box is ticked or, on a
// page without one, until no background job is [data-unfinished].
const box = document.getElementById("follow");
const isUnfinished = () => document.querySelector("[data-unfinished]");

const isEdited = (field) =>
  field.type === "checkbox" ? field.checked !== field.defaultChecked
  : field.options ? !field.selectedOptions[0].defaultSelected
  : field.value !== field.defaultValue;

// A part that someone is working in is left alone.
const isInUse = (part) =>
  part.contains(document.activeElement) || [...part.querySelectorAll("input, select")].some(isEdited);

async function update() {
  if (document.hidden) return;
  const reply = await fetch(location.href);
  if (!reply.ok || reply.redirected) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-follow]")) {
    const next = fresh.getElementById(part.id);
    if (isInUse(part) || next.isEqualNode(part)) continue;
    const scrolled = part.querySelector(".table")?.scrollLeft;
    part.replaceWith(next);
    next.querySelector(".table")?.scrollTo(scrolled, 0);
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const skipRound = () => {}; // after a lost connection

if (box) {
  box.closest("label").hidden = false;
  for (;;) {
    await pause(5000);
    if (box.checked) await update().catch(skipRound);
  }
} else if (isUnfinished()) {
  while (isUnfinished()) await pause(1000).then(update).catch(skipRound);
  const status = document.getElementById("job-ended");
  status.textContent = status.dataset.text;
}
