// Keeps each [data-follow] part of the page up to date: while the #follow box is ticked or, on a
// page without one, until no background job is [data-unfinished].
const box = document.getElementById("follow");
const isUnfinished = () => document.querySelector("[data-unfinished]");

// Changes only what differs, so that focus, scrolling and half-typed text stay as they are.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || !shown.attributes) return shown.replaceWith(fresh);
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  const [had, wanted] = [[...shown.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, at) => (had[at] ? patch(had[at], child) : shown.append(child)));
  for (const extra of had.slice(wanted.length)) extra.remove();
}

async function update() {
  if (document.hidden) return;
  const reply = await fetch(location.href);
  if (!reply.ok || reply.redirected) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-follow]")) {
    const focused = part.querySelector("a:focus")?.href;
    patch(part, fresh.getElementById(part.id));
    // A new row may have moved the link.
    if (focused && document.activeElement.href !== focused) {
      [...part.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
    }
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
