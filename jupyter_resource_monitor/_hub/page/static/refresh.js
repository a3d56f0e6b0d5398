// Fetches the page again every few seconds, and swaps its content in place.

const EVERY_MS = 10_000;
const TIMEOUT_MS = 20_000;
const xsrf = document.querySelector('meta[name=xsrf]').content;
const outOfDate = document.getElementById('out-of-date');

async function refresh() {
  const reply = await fetch(location.href, {
    headers: { 'X-XSRFToken': xsrf },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (reply.status === 403) {
    // The login has expired, and only a whole page can go through the hub's login again.
    location.reload();
    return;
  }
  if (!reply.ok) {
    throw new Error(reply.statusText);
  }
  const page = new DOMParser().parseFromString(await reply.text(), 'text/html');
  const focused = document.activeElement?.closest('main') && document.activeElement.id;
  const scrolled = document.getElementById('table')?.scrollLeft ?? 0;
  document.querySelector('main').replaceWith(page.querySelector('main'));
  document.getElementById('table')?.scrollTo(scrolled, 0);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

async function refreshIfWanted() {
  // A new page would drop the text that the reader is about to copy.
  if (document.hidden || !getSelection().isCollapsed) {
    return;
  }
  try {
    await refresh();
    outOfDate.hidden = true;
  } catch {
    outOfDate.hidden = false;
  }
}

document.addEventListener('visibilitychange', refreshIfWanted);
for (;;) {
  await new Promise(resolve => setTimeout(resolve, EVERY_MS));
  await refreshIfWanted();
}
