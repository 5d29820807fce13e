// A new test starts in the teacher's own time zone, which only the browser knows.
const select = document.querySelector("select[data-from-browser]");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if ([...select.options].some((option) => option.value === zone)) select.value = zone;
