// Sends an examinee's form in one request: the server replies with the next page and its address,
// and that page takes this one's place. Other scripts set it up when they hear the event "page".
//
// An answer is sent again until it arrives, so that a lost connection or a busy service costs
// nothing. The server takes the same answer twice as once.
const DOUBLE_CLICK_MS = 600;
let latest;
let shownAt = -Infinity;

async function replyTo(form, body) {
  const options = { method: "POST", body, headers: { "Hakari-In-Place": "true" } };
  try {
    const reply = await fetch(form.action, { ...options, signal: AbortSignal.timeout?.(15000) });
    return reply.status < 500 ? { reply, html: await reply.text() } : null;
  } catch {
    return null;
  }
}

async function send(form, button) {
  const body = (latest = new URLSearchParams(new FormData(form)));
  if (button?.name) body.set(button.name, button.value);
  const notice = form.querySelector("[data-unsent]");
  form.dataset.sending = ""; // for timer.js
  let got;
  for (let tries = 1; !(got = await replyTo(form, body)) && notice && latest === body; tries++) {
    notice.textContent = notice.dataset.unsent;
    notice.hidden = false;
    await new Promise((go) => setTimeout(go, (0.5 + Math.random()) * Math.min(tries, 5) * 1000));
    if (latest !== body) return;
  }
  if (latest !== body) return;
  const page = new DOMParser().parseFromString(got?.html ?? "", "text/html");
  if (!("owner" in page.body.dataset)) {
    delete form.dataset.inPlace; // no reply, or a proxy's own: the browser shows what is wrong
    return form.requestSubmit(button);
  }
  const { ok, headers, redirected, url } = got.reply;
  const address = redirected ? url : headers.get("Content-Location");
  if (ok) delete page.body.dataset.posted; // drafts.js would take its form for the one that was sent
  try {
    await loadFilesOf(page);
  } catch {
    return location.assign(address ?? location.pathname);
  }
  if (latest !== body) return;
  if (address) history.pushState(null, "", address); // as after a plain form, Back stays in the test
  show(page);
}

function loadFilesOf(page) {
  const known = [...document.styleSheets].map((sheet) => sheet.href);
  const sheets = [...page.querySelectorAll("link[rel=stylesheet]")].filter(({ href }) => !known.includes(href));
  const loaded = (link) =>
    new Promise((onload, onerror) => document.head.append(Object.assign(link, { onload, onerror })));
  return Promise.all([...sheets.map(loaded), ...[...page.scripts].map(({ src }) => import(src))]);
}

function show(page) {
  const textOf = (root) => root.querySelector(".passage")?.textContent;
  const start = textOf(page) === textOf(document) ? "h1" : ".passage, h1";
  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  for (const one of page.querySelectorAll("noscript")) one.remove();
  document.body.replaceWith(document.importNode(page.body, true));
  shownAt = performance.now();
  scrollTo(0, 0);
  dispatchEvent(new Event("page"));
  // No page has loaded, so it is the focus that tells a screen reader of the new one.
  const wanted = ["[aria-invalid]", ".notice[role=alert]:not([hidden])", "[data-focus]", start];
  const first = wanted.map((one) => document.querySelector(one)).find(Boolean);
  if (first.tabIndex < 0) first.tabIndex = -1;
  first.focus();
}

function onSubmit(event) {
  if (event.defaultPrevented || !("inPlace" in event.target.dataset)) return;
  event.preventDefault();
  send(event.target, event.submitter);
}

// The next page can come between the two clicks of a double click, with a button in the same spot.
function onClick(event) {
  if (event.detail > 1 && performance.now() - shownAt < DOUBLE_CLICK_MS) event.preventDefault();
}

if ("SubmitEvent" in window && HTMLFormElement.prototype.requestSubmit) {
  addEventListener("submit", onSubmit);
  addEventListener("click", onClick, true);
}
