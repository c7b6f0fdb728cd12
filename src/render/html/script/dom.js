"use strict";
// Builds elements. Text only ever becomes a text node: nothing on this page is parsed as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/** Characters that are invisible, or that would reorder the text around them. */
const STEERING = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @param {string} text */
function printable(text) {
  return text.replace(STEERING, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  }
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function dress(element, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(key, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes or only the class
 * @param {(Child | Child[])[]} children
 */
function el(tag, attributes, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return fill(dress(document.createElement(tag), all), ...children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function shape(tag, attributes, ...children) {
  return fill(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/** @param {string} selector of something that the template has */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

const NUMBERS = new Intl.NumberFormat("en-US");

/** @param {number} number */
function grouped(number) {
  return NUMBERS.format(number);
}

/** @param {number} number @param {string} noun */
function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} seconds since 1970 */
function toMinute(seconds) {
  return new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
}

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupedBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
