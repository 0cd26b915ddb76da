// Drawing. Whatever the server sends becomes a text node or an attribute's value, and never markup.

const byId = (id) => document.getElementById(id);
const isGiven = (value) => value != null && value !== false && value !== "";

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isGiven(value)) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter(isGiven));
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (fresh.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  show(old, [...fresh.childNodes]);
}

// Gives `parent` those children by changing its own, so that a poll takes away neither the focus, a selection nor a
// click that has begun. A node with a data-key stays the node of that key wherever it moves.
function show(parent, ...children) {
  const focused = document.activeElement;
  const wanted = [...build(document.createDocumentFragment(), {}, children).childNodes];
  const identity = (node, index) => `${node.nodeName} ${node.dataset?.key ?? index}`;
  const unused = new Map([...parent.childNodes].map((node, index) => [identity(node, index), node]));
  const nodes = wanted.map((fresh, index) => {
    const old = unused.get(identity(fresh, index));
    unused.delete(identity(fresh, index));
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  unused.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}
