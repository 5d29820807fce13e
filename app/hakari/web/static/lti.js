// What a page inside an LMS says to that LMS. A page has at most one of these.
const storage = document.getElementById("storage");

// LTI's platform storage stands in for a cookie: the login puts a secret, and the launch gets it.
function useStorage({ frame, origin, key, value, onward }) {
  const subject = onward ? "lti.put_data" : "lti.get_data";
  const message_id = `${subject}-${key}`;
  // The LMS's frame may load after this one, so it is asked until it answers.
  const asking = setInterval(ask, 250);
  const waiting = setTimeout(giveUp, 4000);

  function ask() {
    const target = frame === "_parent" ? parent : parent.frames[frame];
    target.postMessage({ subject, message_id, key, value }, origin);
  }

  function giveUp() {
    clearInterval(asking);
    storage.hidden = true;
    document.getElementById("fallback").hidden = false;
  }

  addEventListener("message", function hear({ data, origin: from }) {
    if (from !== origin || data?.message_id !== message_id) return;
    removeEventListener("message", hear); // a launch works once
    clearInterval(asking);
    clearTimeout(waiting);
    if (data.error || (!onward && !data.value)) return giveUp();
    if (onward) return location.replace(onward);
    storage.elements.held.value = data.value;
    storage.submit();
  });
  try {
    ask();
  } catch {
    giveUp();
  }
}

if (storage) useStorage(storage.dataset);
document.getElementById("return")?.submit();
document.getElementById("close")?.addEventListener("click", () => {
  (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
