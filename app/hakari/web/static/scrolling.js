// Marks a formula or a table that is wider than its question. The keyboard can then scroll it in
// Safari too, and the style sheet shows that there is more.
const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
    else target.removeAttribute("tabindex");
  }
});
await document.fonts.ready;
const scrollers = ".question-text, .question-text p, math[display=block]";
for (const one of document.querySelectorAll(scrollers)) observer.observe(one);
