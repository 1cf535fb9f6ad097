// Requests to the console. This is the only place where text becomes markup, and that text is the console's own.

// Signing in hands the key over in the fragment. Unlike a cookie, this storage is the port's own.
// Any site can link to a fragment, so a key that does not work is not kept.
const signedIn = (async () => {
  if (!location.hash.startsWith("#key=")) return;
  const key = location.hash.slice("#key=".length);
  history.replaceState(null, "", location.pathname + location.search);
  const before = localStorage.getItem("key") ?? "none";
  localStorage.setItem("key", key); // at once, since the page may be left before the answer comes
  const trial = await fetch("/static/icon.svg", { credentials: "omit", headers: { "Muster-Key": key } }).catch(() => null);
  if (trial?.status === 401) localStorage.setItem("key", before);
})().catch(() => {});

// Longer than the console itself waits for the server.
const patience = 25000;

const rules = { createHTML: (/** @type {string} */ markup) => markup };
const policy = globalThis.trustedTypes?.createPolicy("page", rules) ?? rules;

/**
 * Throws an Error whose message is for the operator, unless the request succeeds.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<{response: Response, page: Document}>}
 */
export async function ask(url, options = {}) {
  let response, text;
  try {
    await signedIn;
    const signal = options.method ? undefined : AbortSignal.timeout(patience);
    response = await fetch(url, { ...options, signal, headers: { ...options.headers, "Muster-Key": localStorage.getItem("key") ?? "none" } });
    text = await response.text();
  } catch {
    throw new Error("`muster console` is not answering; is it still running?");
  }
  if (!response.ok) throw Object.assign(new Error(text.trim()), { status: response.status });
  return { response, page: new DOMParser().parseFromString(policy.createHTML(text), "text/html") };
}
