// Follows a background job: the part of the page that tells of it is fetched until the job ends.
const part = document.querySelector("#job");
const unfinished = (within) => within.querySelector("[data-unfinished]");

async function follow() {
  const reply = await fetch(location.href).catch(() => null);
  if (reply && reply.status < 500) {
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.querySelector("#job");
    if (!fresh) return; // signed out, or deleted
    if (!part.contains(document.activeElement)) part.replaceChildren(...fresh.childNodes);
  }
  if (unfinished(part)) setTimeout(follow, 1000);
  else document.querySelector("#job-ended").textContent = part.dataset.ended;
}
if (unfinished(part)) setTimeout(follow, 500);
