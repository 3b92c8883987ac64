// Building the page. Strings only ever become text nodes, so crawled text stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Gives a child an identity, so that `fill` moves it and does not rewrite it as another.
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

// Changes only what differs, so that a selection, the focus and an open text outlast an update.
export function fill(parent, children) {
  const keyOf = (node, n) => node.dataset?.key ?? n;
  const olds = new Map([...parent.childNodes].map((node, n) => [keyOf(node, n), node]));
  const wanted = children.map((child, n) => {
    const old = olds.get(keyOf(child, n));
    olds.delete(keyOf(child, n));
    return old?.nodeName === child.nodeName ? updated(old, child) : child;
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would end its selection, so the others move around it.
    if (node === next || (node.parentNode === parent && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export const isInUse = (node) =>
  node.contains(document.activeElement) ||
  (!getSelection().isCollapsed && getSelection().containsNode(node, true));

function updated(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return old;
  }
  if (old.className !== fresh.className) old.className = fresh.className;
  old.style.width = fresh.style.width;
  fill(old, [...fresh.childNodes]);
  return old;
}

export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const count = (number) => number.toLocaleString("en");
export const rate = (number) => count(number < 100 ? number : Math.round(number));
export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
