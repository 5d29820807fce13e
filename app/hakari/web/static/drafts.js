// Keeps what is typed in a form until it has been saved, so that it outlasts a reload, a change of
// language and signing in again. Drafts live in this tab only, and belong to one owner: a teacher,
// or an attempt while it is under way. Signing out, or another owner's page, removes them.
const STORE = "drafts";
// These say which version was being edited, so that the server can refuse an outdated draft.
const VERSIONS = ["opened", "version", "revision"];
const OF_THE_PAGE = ["csrf", "once", "here", "blank"];
let owner, posted, stored, drafts;

const store = () => sessionStorage.setItem(STORE, JSON.stringify({ owner: owner || stored.owner, drafts }));

const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
const isTyped = (field) =>
  field.name &&
  field.matches(":is(input, textarea, select):not(.shown *)") &&
  !["hidden", "password", "file"].includes(field.type);
const named = (form, name) => [...form.elements].filter((field) => field.name === name);
const valuesOf = (form, name) =>
  named(form, name).filter((field) => !isTicked(field) || field.checked).map((field) => field.value);
const typedNames = (form) => [...form.elements].filter(isTyped).map((field) => field.name);

function keyOf(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]")];
  const subject = hidden.filter(({ name }) => ![...VERSIONS, ...OF_THE_PAGE].includes(name));
  return JSON.stringify([form.action, ...subject.map((field) => field.value)]);
}

function note(form, key, names) {
  const { fields } = (drafts[key] = { fields: drafts[key]?.fields ?? {} });
  for (const name of [...names, ...VERSIONS]) fields[name] = valuesOf(form, name);
  store();
}

function restore(form, key) {
  const { fields } = drafts[key];
  const redraw = form.querySelector("button[name=more]");
  let lacksRows = false;
  for (const [name, values] of Object.entries(fields)) {
    const found = named(form, name);
    if (redraw && /-\d+\b/.test(name) && !found.length && values.some(Boolean)) {
      form.append(Object.assign(document.createElement("textarea"), { name, value: values[0], hidden: true }));
      lacksRows = true;
    }
    found.forEach((field, at) => {
      if (isTicked(field)) field.checked = values.includes(field.value);
      else field.value = values[at] ?? "";
      field.closest("details")?.setAttribute("open", "");
    });
  }
  drafts[key] = { fields };
  store();
  form.dispatchEvent(new Event("input")); // for its preview
  const notice = document.getElementById("draft-notice")?.content.firstElementChild.cloneNode(true);
  if (notice) document.querySelector("main").prepend(notice);
  notice?.querySelector("button").addEventListener("click", () => {
    delete drafts[key];
    store();
    location.replace(form.elements.here.value);
  });
  // The server draws the rows that the form lacks, once it has been sent them.
  if (lacksRows) redraw.click();
}

function keep(form) {
  const key = keyOf(form);
  form.addEventListener("input", ({ target }) => isTyped(target) && note(form, key, [target.name]));
  form.addEventListener("submit", () => {
    if (!drafts[key]) return;
    drafts[key].sent = Object.fromEntries(typedNames(form).map((name) => [name, valuesOf(form, name)]));
    store();
  });
  const sent = drafts[key]?.sent;
  if (posted && sent) {
    // The server has drawn the form again with what was sent, and may have added to it.
    const wasAllSent = Object.entries(drafts[key].fields).every(
      ([name, values]) => name in sent || VERSIONS.includes(name) || !values.length,
    );
    const changed = (name) => `${sent[name] ?? ""}` !== `${valuesOf(form, name)}`;
    note(form, key, [...Object.keys(sent), ...typedNames(form)].filter(changed));
    if (wasAllSent) return;
  }
  if (drafts[key]) restore(form, key);
}

function setUp() {
  ({ owner, posted } = document.body.dataset);
  stored = JSON.parse(sessionStorage.getItem(STORE)) ?? { owner, drafts: {} };
  drafts = !owner || owner === stored.owner ? stored.drafts : {};

  // A draft that was sent is done with once the server says that it has acted. A page with no owner,
  // such as the one to sign in, means that it has not.
  const isSaved = document.cookie.includes("hakari_saved=");
  if (isSaved) document.cookie = "hakari_saved=; path=/; max-age=0";
  for (const [key, draft] of Object.entries(drafts)) {
    if (draft.sent && isSaved) delete drafts[key];
    else if (!owner) delete draft.sent;
  }
  store();

  for (const form of document.querySelectorAll("form[method=post]")) {
    if (/\/(sign-out|leave)$/.test(form.action)) form.addEventListener("submit", () => sessionStorage.clear());
    else if (owner && typedNames(form).length) keep(form);
  }
}

setUp();
addEventListener("page", setUp);
