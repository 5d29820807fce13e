// Only the browser knows the teacher's time zone. Pages show times in it, and a new test starts in it.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `hakari_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
const select = document.querySelector("select[data-from-browser]");
if (select && [...select.options].some((option) => option.value === zone)) select.value = zone;
