// What a page inside an LMS says to that LMS. A page has at most one of these.
const storage = document.getElementById("storage");

// LTI's platform storage stands in for a cookie: the login puts a secret, and the launch gets it.
function useStorage({ frame, origin, key, value, onward }) {
  const subject = onward ? "lti.put_data" : "lti.get_data";
  const message_id = `${subject}-${key}`;
  const giveUp = () => {
    storage.hidden = true;
    document.getElementById("fallback").hidden = false;
  };
  setTimeout(giveUp, 4000);
  addEventListener("message", ({ data, origin: from }) => {
    if (from !== origin || data?.message_id !== message_id) return;
    if (data.error || (!onward && !data.value)) return giveUp();
    if (onward) return location.replace(onward);
    storage.elements.held.value = data.value;
    storage.submit();
  });
  try {
    const target = frame === "_parent" ? parent : parent.frames[frame];
    target.postMessage({ subject, message_id, key, value }, origin);
  } catch {
    giveUp();
  }
}

if (storage) useStorage(storage.dataset);
document.getElementById("return")?.submit();
document.getElementById("close")?.addEventListener("click", () => {
  (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
