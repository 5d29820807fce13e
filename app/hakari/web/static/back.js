// Some browsers keep a page for Back whatever its headers say. Its reader may have signed out since.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.body.replaceChildren();
  location.reload();
});
