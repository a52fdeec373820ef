// Staff notation, drawn by abcjs. The library is fetched when the first staff is wanted.

import { h } from "../dom.js";
import { toAbc } from "./abc.js";

const PADDING = { paddingtop: 2, paddingbottom: 2, paddingleft: 2, paddingright: 2 };
let library;

/** It is not a module, so it cannot be imported. */
function loadLibrary() {
  const src = new URL("../../vendor/abcjs/abcjs-basic-min.js", import.meta.url);
  return new Promise((onload) => document.head.append(h("script", { src, onload })));
}

/** Screen readers pass it over, so put the notes' names beside it. */
export function staff(shape) {
  const paper = h("div");
  const options = { ...PADDING, staffwidth: 190, format: { stretchlast: 1 } };
  library ??= loadLibrary();
  library.then(() => ABCJS.renderAbc(paper, toAbc(shape), options));
  return h("div.staff", { "aria-hidden": "true", class: shape.kind === "voicing" && "grand" }, paper);
}
