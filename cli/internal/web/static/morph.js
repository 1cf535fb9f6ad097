// Changes what is shown into what the server drew, and leaves the rest: focus, selections, scrolling and what was typed.

/** @param {Node} node */
const identity = node => node instanceof Element ? `${node.tagName}#${node.id}#${node.getAttribute("data-open") ?? ""}` : node.nodeName;

/**
 * @param {Element} shown
 * @param {Element} drawn It is used up.
 */
export function morph(shown, drawn) {
  if (shown.hasAttribute("data-keep")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...drawn.getAttributeNames()])) {
    const value = drawn.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of shown.childNodes) spare.set(identity(node), [...spare.get(identity(node)) ?? [], node]);
  const pairs = [...drawn.childNodes].map(node => [spare.get(identity(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();

  // Moving an element would take its focus, so text gives way to elements.
  let next = shown.firstChild;
  for (const [old, node] of pairs) {
    while (old instanceof Element && next && !(next instanceof Element)) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (old && old === next) next = next.nextSibling;
    else shown.insertBefore(old ?? node, next);
    if (old instanceof Element) morph(old, node);
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
}
