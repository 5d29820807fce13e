// The server keeps the time; this only shows it. A screen reader hears two warnings and no ticks.
const timer = document.querySelector(".timer");
const end = Date.now() + timer.dataset.seconds * 1000;
let before = Number(timer.dataset.seconds);

function tick() {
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
  if (left > 0) setTimeout(tick, 250);
  // Wait out the server's grace, so that the next page is the result.
  else setTimeout(() => location.replace(timer.dataset.next), 3500);
}
tick();
