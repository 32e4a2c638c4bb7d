// Shows one view at a time, filters and pages the lists, and lays out code when it comes into view.
// The project's text is only ever read and written as text, never as markup.
"use strict";

document.documentElement.classList.add("scripted");

/** How many entries a list shows at first. Its button doubles them. */
const PAGE = 40;

/** @type {Record<string, string>} */
const STATES = { o: "old", n: "new", m: "missed", O: "old partial", N: "new partial" };

const KEYWORDS =
  "abstract as async await break case catch chan class const continue crate default defer dyn else enum " +
  "extends extern final finally fn for func go goto if impl implements import in instanceof interface let " +
  "loop match mod move mut package private protected pub public range ref return select self static struct " +
  "super switch this throw throws trait try type unsafe use var void where while";

/** The languages are alike enough for one pattern. Each group names the class of its token. */
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?\*/)`,
    String.raw`(?<text>\bb?r(#*)"[^]*?"\3|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.[^'\n]{0,9})'|\x60[^\x60]*\x60)`,
    String.raw`(?<number>\b(?:\d\w*(?:\.\d\w*)?|true|false|nil|null)\b)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  ].join("|"),
  "gu",
);

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * @param {string} className
 * @param {string} text
 */
function span(className, text) {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

/**
 * One element for each line, with its tokens coloured.
 * @param {string} text
 */
function rowsOf(text) {
  let row = span("row", "");
  const rows = [row];
  /** @type {(className: string, piece: string) => void} */
  const add = (className, piece) => {
    piece.split("\n").forEach((part, position) => {
      if (position > 0) rows.push((row = span("row", "")));
      if (part) row.append(className ? span(className, part) : part);
    });
  };
  let end = 0;
  for (const token of text.matchAll(TOKEN)) {
    const groups = token.groups ?? {};
    add("", text.slice(end, token.index));
    add(Object.keys(groups).find((name) => groups[name]) ?? "", token[0]);
    end = token.index + token[0].length;
  }
  add("", text.slice(end));
  return rows;
}

/** @param {HTMLElement} block */
function layOut(block) {
  const code = block.firstElementChild;
  if (!code || block.classList.contains("laid-out")) return;
  block.classList.add("laid-out");
  const { first, states, marked } = block.dataset;
  const laidOut = document.createDocumentFragment();
  rowsOf(code.textContent).forEach((row, position) => {
    if (first) row.dataset.line = String(Number(first) + position);
    const state = STATES[states?.[position] ?? ""];
    if (state) Object.assign(row, { className: `row ${state}`, title: state });
    row.classList.toggle("marked", Boolean(marked) && marked === row.dataset.line);
    laidOut.append(row);
  });
  const rows = [...laidOut.children];
  for (const remark of all(block.parentElement ?? block, ":scope > .remark").reverse()) {
    rows[Number(remark.dataset.line) - 1]?.after(remark);
  }
  code.replaceChildren(laidOut);
}

/** @type {WeakMap<Element, string>} */
const searchTexts = new WeakMap();

/**
 * @param {Element} entry
 * @param {string[]} words
 */
function matches(entry, words) {
  if (words.length === 0) return true;
  const text = searchTexts.get(entry) ?? entry.textContent.toLowerCase();
  searchTexts.set(entry, text);
  return words.every((word) => text.includes(word));
}

/** @param {Element} view */
function filterOf(view) {
  return /** @type {HTMLInputElement | null} */ (view.querySelector(".filter"));
}

/**
 * Shows the first entries of each list that match the view's filter.
 * @param {HTMLElement} view
 */
function refresh(view) {
  const words = (filterOf(view)?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const list of all(view, ".list")) {
    const most = Number(list.dataset.most ?? PAGE);
    let found = 0;
    for (const entry of list.children) {
      const isShown = matches(entry, words) && ++found <= most;
      entry.classList.toggle("shown", isShown);
      if (isShown) all(entry, ".code").forEach(layOut);
    }
    list.closest(".group")?.toggleAttribute("hidden", found === 0);
    const textContent = `Show more (${(found - most).toLocaleString("en")} left)`;
    Object.assign(list.nextElementSibling ?? {}, { hidden: found <= most, textContent });
    total += found;
  }
  view.classList.toggle("no-match", total === 0 && words.length > 0);
}

/**
 * Lengthens the entry's list as far as needed to show it.
 * @param {HTMLElement} entry
 */
function reach(entry) {
  const list = entry.parentElement;
  if (!list?.matches(".list")) return;
  const position = [...list.children].indexOf(entry);
  list.dataset.most = String(Math.max(Number(list.dataset.most ?? PAGE), position + 1));
}

/** The address is `#id` or `#id:line`, where the id is that of a view or of something in one. */
function navigate() {
  const [id = "", line] = location.hash.slice(1).split(":");
  const target = document.getElementById(id);
  const view = /** @type {HTMLElement | null} */ (target?.closest(".view") ?? document.querySelector(".view"));
  if (!view) return;
  const file = target?.matches(".file") ? target : all(view, ".file")[0];
  const links = all(document, `nav [href="#${view.id}"], .files [href="#${file?.id ?? ""}"]`);
  for (const element of all(document, ".current")) element.classList.remove("current");
  for (const element of [view, file, ...links]) element?.classList.add("current");

  const entry = target?.parentElement?.matches(".list") ? target : null;
  if (entry) Object.assign(filterOf(view) ?? {}, { value: "" });
  [entry, ...links].forEach((it) => it && reach(it));
  refresh(view);
  if (file) all(file, ".code").forEach(layOut);
  view.querySelector(".files > .current")?.scrollIntoView({ block: "nearest" });

  const focus = file && line ? file.querySelector(`.row[data-line="${Number(line)}"]`) : entry;
  focus?.classList.add("current");
  if (focus) focus.scrollIntoView({ block: "center" });
  else window.scrollTo(0, 0);
}

document.addEventListener("DOMContentLoaded", () => {
  for (const view of all(document, ".view")) {
    filterOf(view)?.addEventListener("input", () => refresh(view));
    for (const list of all(view, ".list")) {
      list.nextElementSibling?.addEventListener("click", () => {
        list.dataset.most = String(2 * Number(list.dataset.most ?? PAGE));
        refresh(view);
      });
    }
  }
  window.addEventListener("hashchange", navigate);
  navigate();
});
