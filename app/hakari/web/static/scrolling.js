// Marks a formula or a table that is wider than its question. The keyboard can then scroll it in
// Safari too, and the style sheet shows that there is more.
const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
    else target.removeAttribute("tabindex");
  }
});
const SCROLLERS = ".question-text, .question-text p, math[display=block]";

async function setUp() {
  await document.fonts.ready;
  observer.disconnect();
  for (const one of document.querySelectorAll(SCROLLERS)) observer.observe(one);
}

setUp();
addEventListener("page", setUp);
