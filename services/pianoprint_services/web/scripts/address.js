// Where in the application the visitor is. It all stands after the #, so any page survives a reload.

import { withQuery } from "./api.js";

export const link = (page, query) => withQuery(`#/${page}`, query);

export function go(page, query) {
  location.hash = link(page, query);
}

export function here() {
  const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}
