// The server keeps the time; this only shows it. A screen reader hears two warnings and no ticks.
let end, before;

function setUp() {
  const timer = document.querySelector(".timer");
  if (!timer) return;
  end = Date.now() + timer.dataset.seconds * 1000;
  before = Number(timer.dataset.seconds);
  tick(timer);
}

function tick(timer) {
  if (!timer.isConnected) return;
  const left = Math.max(Math.ceil((end - Date.now()) / 1000), 0);
  const parts = [Math.floor(left / 60) % 60, left % 60].map((n) => String(n).padStart(2, "0"));
  if (left >= 3600) parts.unshift(Math.floor(left / 3600));
  timer.querySelector("[role=timer]").textContent = parts.join(":");
  for (const mark of [300, 60]) {
    if (before > mark && left <= mark) {
      timer.querySelector("[role=status]").textContent = timer.getAttribute(`data-warn-${mark}`);
    }
  }
  before = left;
  if (left > 0) setTimeout(tick, 250, timer);
  else setTimeout(askServer, 3500, timer); // after the server's grace
}

// The page is left only for one that has just been fetched, and never with an answer on its way.
async function askServer(timer) {
  const status = timer.querySelector("[role=status]");
  const html = await fetch(timer.dataset.next, { signal: AbortSignal.timeout?.(15000) })
    .then((reply) => (reply.status < 500 ? reply.text() : null))
    .catch(() => null);
  if (!timer.isConnected) return;
  status.textContent = html === null ? timer.dataset.unreachable : "";
  if (html === null || document.querySelector("form[data-sending]")) {
    setTimeout(askServer, 2000 + Math.random() * 2000, timer);
    return;
  }
  const running = new DOMParser().parseFromString(html, "text/html").querySelector(".timer");
  if (!running) return location.replace(timer.dataset.next);
  end = Date.now() + running.dataset.seconds * 1000; // more time was given meanwhile
  tick(timer);
}

setUp();
addEventListener("page", setUp);
