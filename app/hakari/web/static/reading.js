// Shows how typed maths is read, while it is typed. It asks for the page that the button would
// give without JavaScript, which stores nothing, and takes the readings from that.
let timer, latest;

async function read(form) {
  if (!form.isConnected) return;
  const body = (latest = new URLSearchParams(new FormData(form)));
  body.set("read", "true");
  const reply = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const html = reply?.ok ? await reply.text().catch(() => "") : "";
  if (latest !== body) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const shown of form.querySelectorAll("[data-reading]")) {
    // No reading is better than that of an earlier text.
    const fresh = page.getElementById(shown.id)?.innerHTML ?? "";
    if (shown.innerHTML !== fresh) shown.innerHTML = fresh;
  }
}

function setUp() {
  const button = document.querySelector("button[name=read]");
  if (!button) return;
  const { form } = button;
  form.addEventListener("input", (event) => {
    if (!document.getElementById(`${event.target.name}-reading`)) return;
    clearTimeout(timer);
    timer = setTimeout(read, 300, form);
  });
  button.parentElement.remove(); // so that Enter sends the answer
  // The browser may have put back what was typed.
  const names = [...form.querySelectorAll("[data-reading]")].map((shown) => shown.dataset.reading);
  if (names.some((name) => form.elements[name].value !== form.elements[name].defaultValue)) read(form);
}

setUp();
addEventListener("page", setUp);
