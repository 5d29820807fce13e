// A field that the browser refuses, such as a date with no time, must be in view to be corrected.
addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// A page that Back brings out of the browser's memory is sent anew, not as a repeat of itself.
addEventListener("pageshow", ({ persisted }) => {
  for (const key of persisted ? document.getElementsByName("once") : []) {
    const random = crypto.getRandomValues(new Uint8Array(24));
    key.value = `once-${[...random].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }
});
