// Keeps each [data-follow] part of the page up to date while the #follow box is ticked.
const PAUSE = 5000;
const box = document.getElementById("follow");
box.closest("label").hidden = false;

const isEdited = (field) =>
  field.type === "checkbox" ? field.checked !== field.defaultChecked
  : field.options ? !field.selectedOptions[0].defaultSelected
  : field.value !== field.defaultValue;

// A part that someone is working in is left alone.
const isInUse = (part) =>
  part.contains(document.activeElement) || [...part.querySelectorAll("input, select")].some(isEdited);

async function update() {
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

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE));
  // A lost connection only skips this round.
  if (box.checked && !document.hidden) await update().catch(() => {});
}
