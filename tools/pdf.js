// Runs inside the document that tools/pdf.py prints, which calls prepare().
/* exported prepare */

const SMALLEST = 0.7; // nothing shrinks to less than this share of its size
const UNBROKEN = 190; // pixels: a listing, table or box no taller than this stays on one page
const THREE_LINES = 70; // pixels: nor is a paragraph this short divided
const GAP = 70; // pixels: this much may stay empty at the foot of a page
const MOVABLE = "p, ul, ol, div.math, .cell, .pst-scrollable-table-container";

/** @type {any} */ (window).MathJax = {
  options: {
    processHtmlClass: "math",
    enableMenu: false,
    menuOptions: { settings: { assistiveMml: false } }, // or each formula's text is there twice
  },
  chtml: { matchFontHeight: false },
};

/**
 * Shrink the type of each box whose content is wider than it. Reads first, then writes, so that
 * the book is laid out once a round.
 * @param {HTMLElement[]} boxes
 */
function shrinkToFit(boxes) {
  for (let scale = 0.96; scale >= SMALLEST; scale -= 0.04) {
    boxes = boxes.filter((box) => box.scrollWidth > box.clientWidth + 1);
    for (const box of boxes) box.style.setProperty("--scale", String(scale));
  }
  return boxes.filter((box) => box.scrollWidth > box.clientWidth + 1);
}

/**
 * Whether a figure has gone to the next column and left a gap at the foot of the last.
 * @param {Element} figure
 * @param {Element} article
 */
function leavesGap(figure, article) {
  const above = [...(figure.previousElementSibling?.getClientRects() ?? [])].at(-1);
  if (!above || figure.getBoundingClientRect().left < above.right - 1) return false;
  return article.getBoundingClientRect().bottom - above.bottom > GAP;
}

/**
 * Fill each such gap with the text that follows the figure, up to the end of its section.
 * A script cannot see pages, so the article is laid out in columns of a page's size.
 * @param {Element} article
 */
function floatFigures(article) {
  article.classList.add("in-columns");
  for (const figure of article.querySelectorAll("section > figure")) {
    if (figure.previousElementSibling?.matches("h1, h2, h3, h4")) continue;
    for (let next; (next = figure.nextElementSibling)?.matches(MOVABLE); figure.before(next)) {
      const startsAfresh = next.matches("p") && !/^\s*[a-z]/.test(next.textContent ?? "");
      const moved = figure.previousElementSibling?.classList.contains("moved");
      if ((startsAfresh || !moved) && !leavesGap(figure, article)) break;
      next.classList.add("moved");
    }
  }
  article.classList.remove("in-columns");
}

/**
 * @param {string} fault
 * @param {Element} element
 */
function report(fault, element) {
  const words = (element.closest("p, li, section") ?? element).textContent ?? "";
  const page = element.closest("article")?.id;
  return `${page}: ${fault}, near "${words.trim().replace(/\s+/g, " ").slice(0, 60)}"`;
}

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** Typeset the mathematics, fit everything between the margins, and list what could not be. */
async function prepare() {
  await /** @type {any} */ (window).MathJax.startup.promise;
  document.body.getBoundingClientRect(); // a font starts to load when the layout needs it
  await Promise.all([document.fonts.load("1em Label"), document.fonts.ready]);

  const wide = shrinkToFit(all("div.math, pre, .pst-scrollable-table-container, .text_html"));
  for (const box of wide) if (box.matches("pre")) box.classList.add("wrapped");

  const boxes = all(".cell, div.highlight, table, .admonition, dl.py > dd");
  const short = [
    ...boxes.filter((box) => box.offsetHeight <= UNBROKEN),
    ...all("p").filter((paragraph) => paragraph.offsetHeight <= THREE_LINES),
  ];
  for (const box of short) box.classList.add("whole");
  for (const paragraph of all("p:has(+ div.math, + ul, + ol)")) paragraph.classList.add("leads-in");

  const margin = document.body.getBoundingClientRect().right + 2;
  const clipped = all("mjx-math, table, img, code, a, dt").filter(
    (element) => element.getBoundingClientRect().right > margin,
  );
  all("article:has(figure)").forEach(floatFigures);
  return [
    ...[...wide.filter((box) => !box.matches("pre")), ...clipped].map((element) =>
      report("too wide for the page", element),
    ),
    ...all("mjx-merror").map((element) => report("MathJax error", element)),
  ];
}
