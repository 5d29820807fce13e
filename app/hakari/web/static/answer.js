// Sends an answer again until it arrives, so that a lost connection or a busy service costs
// nothing. The server takes the same answer twice as once.
const form = document.querySelector("form[data-next]");
const notice = form.querySelector("[data-unsent]");
let latest;

async function arrives(body) {
  const options = { method: "POST", body, redirect: "manual" };
  options.signal = AbortSignal.timeout?.(15000);
  const reply = await fetch(form.action, options).catch(() => null);
  return reply && reply.status < 500 ? reply : null;
}

async function send(body, button) {
  latest = body;
  form.dataset.sending = ""; // for timer.js
  let reply;
  for (let tries = 1; !(reply = await arrives(body)); tries++) {
    notice.textContent = notice.dataset.unsent;
    notice.hidden = false;
    await new Promise((go) => setTimeout(go, (0.5 + Math.random()) * Math.min(tries, 5) * 1000));
    if (latest !== body) return;
  }
  if (reply.type === "opaqueredirect") {
    // As after a plain form, Back must stay in the test, and that takes an address of its own.
    history.replaceState(null, "", "?sent");
    location.assign(form.dataset.next);
  } else {
    form.removeEventListener("submit", onSubmit); // the server's own page says what is wrong
    form.requestSubmit(button);
  }
}

function onSubmit(event) {
  const [body, button] = [new URLSearchParams(new FormData(form)), event.submitter];
  if (button?.name) body.set(button.name, button.value);
  event.preventDefault();
  send(body, button);
}

if ("SubmitEvent" in window && form.requestSubmit) form.addEventListener("submit", onSubmit);
