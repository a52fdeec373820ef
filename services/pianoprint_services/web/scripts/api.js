// Calls to the server. Addresses are relative, so the application also works under a proxy's prefix.

const UNREACHABLE = "The server did not answer. Check that pianoprint is still running.";

/** A refusal or an outage, with a message that is fit to show. `status` is 0 where nothing answered. */
export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Escapes the values in a path: path`v1/models/${name}`. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** A list repeats its parameter, and an empty value is left out. */
export function withQuery(address, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")));
  return text ? `${address}?${text}` : address;
}

const refusal = (body, status) =>
  Object.assign(new Problem(body?.detail ?? `The server answered with status ${status}.`, status), { reason: body?.cause });

let session = null;

/**
 * A call that lacks a valid key waits for `signIn` and is then made again, so that no work on the page is lost.
 * Each call carries the name that the page shows. Where the cookie is someone else's, it is refused, and `refresh` is called.
 */
export function useSession(handlers) {
  session = handlers;
}

async function admitted(call) {
  for (;;) {
    try {
      return await call({ "X-Signed-In-As": encodeURIComponent((await session?.shownName()) ?? "") });
    } catch (error) {
      if (error.reason === "signed-in-as") await session.refresh();
      if (error.status !== 401 || !session) throw error;
      await session.signIn();
    }
  }
}

const unreachable = (body) =>
  new Problem(UNREACHABLE + (body instanceof File ? " If it is, choose the file again: it may have changed, or be a folder." : ""));

/** One attempt, which does not ask for a key. `json` is a value to send as the body. */
export async function attempt(method, address, { query, json, body = JSON.stringify(json), signal } = {}, shown = {}) {
  const headers = json ? { ...shown, "Content-Type": "application/json" } : shown;
  const response = await fetch(withQuery(address, query), { method, headers, body, signal }).catch(() => {
    signal?.throwIfAborted();
    throw unreachable(body);
  });
  if (!response.ok) throw refusal(await response.json().catch(() => null), response.status);
  return response;
}

export const request = (method, address, options) => admitted((shown) => attempt(method, address, options, shown));
export const get = async (address, options) => (await request("GET", address, options)).json();
export const post = async (address, options) => (await request("POST", address, options)).json();

/** Gives a function that runs calls in turn, since the server turns away too many uploads at once. */
export function oneAtATime() {
  let last = Promise.resolve();
  return (call) => {
    const made = last.then(call);
    last = made.catch(() => {});
    return made;
  };
}

/** Send a file, and report the share that is sent, which fetch cannot do. The answer's `type` is "json" or "blob". */
export function upload(method, address, file, { query, headers = {}, type = "json", onProgress, signal }) {
  const send = (shown) => (resolve, reject) => {
    signal?.throwIfAborted();
    const call = new XMLHttpRequest();
    call.open(method, withQuery(address, query));
    for (const header of Object.entries({ ...headers, ...shown })) call.setRequestHeader(...header);
    call.responseType = "blob";
    call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    call.onload = async () => {
      const json = () => new Response(call.response).json().catch(() => null);
      if (call.status >= 300) reject(refusal(await json(), call.status));
      else resolve(type === "json" ? json() : call.response);
    };
    call.onabort = () => reject(signal?.reason ?? unreachable(file));
    signal?.addEventListener("abort", () => call.abort());
    call.onerror = () => reject(unreachable(file));
    call.send(file);
  };
  return admitted((shown) => new Promise(send(shown)));
}
