// Signing in and out. The key is traded for a cookie that scripts cannot read.

import { attempt, useSession } from "./api.js";
import { fill, h } from "./dom.js";
import { stop } from "./music/player.js";
import { button, field } from "./parts/fields.js";
import { pageHead } from "./parts/layout.js";
import { action } from "./parts/states.js";

const [page, door, caller] = ["page", "door", "caller"].map((id) => document.getElementById(id));

// Tabs share the cookie, so each tells the others when it has changed.
const tabs = new BroadcastChannel("session");
const LINK = "#key=";
const NOBODY = { name: "", scopes: [], keys: false };
const NOT_A_NAME = " "; // no key has it, so a page that shows nobody cannot act as somebody

const waiting = []; // calls that go on once someone has signed in
let focused = null; // what had the focus before the sign-in form
let shown = null; // a promise of the name on the page
let keyed = false;

function showCaller({ name, scopes, keys }) {
  keyed = keys;
  const outcome = h("div");
  async function signOut() {
    await attempt("DELETE", "v1/session");
    tabs.postMessage("out");
    location.reload(); // so that nothing of hers stays in the page
  }
  async function signInAnew() {
    await signIn();
    dispatchEvent(new HashChangeEvent("hashchange")); // a key shows more models
  }
  const who = h("span", { title: `Scopes: ${scopes.join(", ")}` }, "Signed in as ", h("strong", name));
  if (keys) fill(caller, who, button("Sign out", action(outcome, signOut), { class: "small" }), outcome);
  else fill(caller, button("Sign in", signInAnew, { class: "small" }));
  if (keys) {
    closeSignIn();
    for (const resume of waiting.splice(0)) resume();
  }
  caller.hidden = !door.hidden;
  return name;
}

/** Show who the server now takes this browser for. If it cannot say, the page's own calls fail too, and say why. */
function refresh() {
  const before = shown;
  shown = attempt("GET", "v1/session")
    .then((response) => response.json())
    .then(showCaller, (error) => (error.status === 401 ? showCaller(NOBODY) : before));
  return shown;
}

async function useKey(key) {
  await attempt("POST", "v1/session", { json: { key } });
  tabs.postMessage("in");
  await refresh();
}

export const hasKey = () => shown.then(() => keyed);
export const whenSignedIn = () => new Promise((resume) => waiting.push(resume));

export function signIn() {
  if (door.hidden) askForKey();
  return whenSignedIn();
}

/** Show the page again. Someone without a key may turn to a section that needs none. */
export function closeSignIn() {
  if (door.hidden) return;
  fill(door);
  [page.hidden, caller.hidden, door.hidden] = [false, false, true];
  (page.contains(focused) ? focused : page).focus();
}

/** The page is hidden and not replaced, so it comes back with whatever was typed or dropped on it. */
function askForKey() {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const outcome = h("div");
  focused = document.activeElement;

  stop();
  // A modal dialog would keep the form out of reach.
  page.querySelector("dialog")?.close();
  fill(
    door,
    h(
      "form.stack",
      { onsubmit: action(outcome, () => useKey(key.value.trim())) },
      pageHead("Sign in", "This needs a key. Your decisions are recorded under the key's name."),
      field("Key", key, "Whoever runs the server can make you one. If that is you, open the link that it printed, or run “pianoprint keys owner”."),
      h("button.primary", "Sign in"),
      outcome,
    ),
  );
  [page.hidden, caller.hidden, door.hidden] = [true, true, false];
  key.focus();
}

/** Sign in with the key of a link, and take it out of the address. A key that no longer works leads to the form. */
export async function followSignInLink() {
  if (!location.hash.startsWith(LINK)) return;
  const key = location.hash.slice(LINK.length);
  history.replaceState(null, "", location.pathname);
  await useKey(key).catch(() => void signIn());
}

export function openSession() {
  useSession({ signIn, refresh, shownName: async () => (await shown) || NOT_A_NAME });
  tabs.addEventListener("message", refresh);
  refresh();
}
