// A field that the browser refuses, such as a date with no time, must be in view to be corrected.
addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// Back to another address that in-place.js has shown loads nothing by itself.
let shown = location.pathname;
addEventListener("page", () => (shown = location.pathname));
addEventListener("popstate", () => {
  if (location.pathname === shown) return;
  document.body.replaceChildren();
  location.reload();
});

// A page that Back brings out of the browser's memory is sent anew, not as a repeat of itself.
addEventListener("pageshow", ({ persisted }) => {
  for (const key of persisted ? document.getElementsByName("once") : []) {
    const random = crypto.getRandomValues(new Uint8Array(24));
    key.value = `once-${[...random].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }
});
