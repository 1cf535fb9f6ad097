// Requests to the console. This is the only place where text becomes markup, and that text is the console's own.

// Signing in hands the key over in the fragment. Unlike a cookie, this storage is the port's own.
if (location.hash.startsWith("#key=")) {
  localStorage.setItem("key", location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname + location.search);
}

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
    response = await fetch(url, { ...options, headers: { ...options.headers, "Muster-Key": localStorage.getItem("key") ?? "none" } });
    text = await response.text();
  } catch {
    throw new Error("`muster console` is not answering; is it still running?");
  }
  if (!response.ok) throw Object.assign(new Error(text.trim()), { status: response.status });
  return { response, page: new DOMParser().parseFromString(policy.createHTML(text), "text/html") };
}
