// Makes elements. Strings always become text, and the page's policy forbids parsing any as markup.

const SHAPES = "http://www.w3.org/2000/svg";

/** `h("td.number", {title}, ...children)`. Children that are null or false are left out. */
export const h = (name, ...rest) => make((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) =>
  make((tag) => document.createElementNS(SHAPES, tag), name, rest);

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

function make(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  return fill(element, rest);
}
