// A map on which pianists who play alike lie close together.

import { link } from "../address.js";
import { h } from "../dom.js";

const DOT = 5; // pixels from a dot's centre to its label

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Gives each name in turn the first free side of its dot. A name with none shows when it is pointed at. */
function placeLabels(map, spots) {
  const { clientWidth: width, clientHeight: height } = map;
  const measured = spots.map((spot) => [spot, spot.offsetLeft, spot.offsetTop, spot.firstChild.offsetWidth, spot.firstChild.offsetHeight]);
  const dots = measured.map(([, x, y]) => ({ left: x - 3, right: x + 3, top: y - 3, bottom: y + 3 }));
  const taken = [];
  for (const [spot, x, y, wide, high] of measured) {
    const sides = [[DOT, -high / 2], [-DOT - wide, -high / 2], [-wide / 2, -DOT - high], [-wide / 2, DOT]]
      .map(([dx, dy]) => ({ left: x + dx, right: x + dx + wide, top: y + dy, bottom: y + dy + high }))
      .filter((box) => box.left >= 0 && box.right <= width && box.top >= 0 && box.bottom <= height);
    const clear = (boxes) => sides.find((side) => !boxes.some((box) => overlap(side, box)));
    const free = clear([...taken, ...dots]) ?? (spot.matches(".lit") && clear(taken));
    const { left = x, top = y } = free || sides[0] || {};
    spot.firstChild.style.translate = `${left - x}px ${top - y}px`;
    spot.classList.toggle("named", Boolean(free));
    if (free) taken.push(free);
  }
}

/** `light(names)` picks some pianists out. The Tab key passes the map over, since a list beside it has the same links. */
export function pianistMap({ model, basis, performers }) {
  const spots = new Map(
    performers.toSorted((a, b) => b.minutes - a.minutes).map(({ name, x, y }) => {
      const style = { left: `${5 + 90 * x}%`, top: `${95 - 90 * y}%` };
      return [name, h("a.spot", { href: link("pianist", { model: model.name, name }), tabindex: -1, style }, h("span", name))];
    }),
  );
  const map = h("div.map", { "aria-hidden": "true" }, [...spots.values()]);
  let lit = [];
  const arrange = () => placeLabels(map, [...new Set([...lit.map((name) => spots.get(name)), ...spots.values()])]);
  new ResizeObserver(arrange).observe(map);

  function light(names) {
    lit = names;
    for (const [name, spot] of spots) spot.classList.toggle("lit", names.includes(name));
    arrange();
  }

  const by = basis === "signatures" ? "as the model hears them" : "by their patterns and voicings";
  const caption = `Pianists who lie close together play alike, ${by}. The axes mean nothing.`;
  return { element: h("figure.stack.tight", map, h("figcaption.note", caption)), light };
}
