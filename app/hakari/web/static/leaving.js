// Leaves nothing of a student to the next person at a shared computer.
const JUST_LEFT_SECONDS = 10; // time enough for their next page to load
const isSignedIn = () => document.querySelector("[data-signed-in]");

// A cookie outlives its tab. So a page says when it goes, and the server (passes.py) then takes the
// student's pass no more, unless another of their pages says that they are still here.
function leave() {
  if (!isSignedIn()) return;
  document.cookie = `hakari_just_left=1; path=/; samesite=lax; max-age=${JUST_LEFT_SECONDS}`;
  document.cookie = "hakari_left=1; path=/; samesite=lax";
}

function stay() {
  if (isSignedIn()) document.cookie = "hakari_left=; path=/; max-age=0";
}

stay();
setInterval(stay, 2000);
addEventListener("submit", stay, true); // timers stand still in a tab that has been asleep
addEventListener("pagehide", leave);

// Some browsers keep a page for Back whatever its headers say. Its reader may have signed out since.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.body.replaceChildren();
  location.reload();
});
