// Shows the page that the address names.

import { here, link } from "./address.js";
import { Problem } from "./api.js";
import { fill, h } from "./dom.js";
import { stop } from "./music/player.js";
import { pageHead } from "./parts/layout.js";
import { Slot } from "./parts/states.js";
import { SECTIONS } from "./sections.js";
import { closeSignIn, followSignInLink, openSession } from "./session.js";

const main = document.getElementById("page");
const slot = new Slot(undefined, main);
const front = (section) => Object.keys(section.pages)[0];
const tabs = SECTIONS.map((section) => h("a", { href: link(front(section)) }, section.title));

async function draw(module, query, signal) {
  if (!module) return pageHead("There is no such page", "Choose a section above.");
  const page = await module().catch(() => {
    throw new Problem("This page did not load. Check that pianoprint is still running, and reload.");
  });
  return page.default(query, signal);
}

async function show(navigation) {
  closeSignIn();
  await followSignInLink();
  const { page: named, query } = here();
  const page = named || front(SECTIONS[0]);
  const section = SECTIONS.find(({ pages }) => Object.hasOwn(pages, page));
  tabs.forEach((tab, place) => (tab.ariaCurrent = SECTIONS[place] === section ? "page" : null));
  // A picker that changes the address is drawn again, and should keep the focus.
  const picker = document.activeElement.dataset.keep;
  stop();
  if (!(await slot.load(picker ? null : "Loading…", (signal) => draw(section?.pages[page], query, signal)))) return;
  document.title = [main.querySelector("h1")?.textContent, "pianoprint"].filter(Boolean).join(" · ");
  if (!navigation) return;
  if (!picker) scrollTo(0, 0);
  (main.querySelector(`[data-keep="${picker}"]`) ?? main.querySelector("h1") ?? main).focus({ preventScroll: true });
}

fill(document.getElementById("sections"), tabs);
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", show);
openSession();
show();
