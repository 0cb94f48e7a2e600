// The token that the page acts with: where it comes from, where it is kept, and when it ends.

import { create } from "zustand";

const KEY = "pxlab.token";

/** Why the page has no token, where there is more to say than that. */
export type Loss = "ticket" | "ended";

interface Session {
  token: string | null;
  isTrading: boolean;
  loss?: Loss;
}

const stored = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export const useSession = create<Session>(() => ({ token: stored(), isTrading: false }));

export function authorization(token = useSession.getState().token): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Whether the token came from `pxlab studio`, and so ends with the supervisor. */
export const isLocal = (token: string | null) => token?.startsWith("pxs_") ?? false;

/** A token that is not `lasting` is for this tab alone. */
export function signIn(token: string, lasting: boolean) {
  // It is replaced in one step, or other tabs would sign out for an instant.
  const [kept, other] = lasting ? [localStorage, sessionStorage] : [sessionStorage, localStorage];
  kept.setItem(KEY, token);
  other.removeItem(KEY);
  useSession.setState({ token, loss: undefined });
}

export function signOut() {
  erase();
  useSession.setState({ token: null, loss: undefined });
}

/** For when the server no longer takes the token. */
export function forgetToken() {
  if (!useSession.getState().token) return;
  erase();
  useSession.setState({ token: null, loss: "ended" });
}

function erase() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

async function tradeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (!ticket) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  useSession.setState({ isTrading: true });
  const answer = await fetch("/v1/sessions", { method: "POST", body: JSON.stringify({ ticket }) }).catch(
    () => undefined,
  );
  // A link that is opened twice leaves the session of its first use as it is.
  if (answer?.ok) signIn((await answer.json()).token, true);
  else useSession.setState({ loss: "ticket" });
  useSession.setState({ isTrading: false });
}

void tradeTicket();
// A new link to the page that is already open changes only its fragment.
addEventListener("hashchange", tradeTicket);
// Signing in or out in one tab does so in the others.
addEventListener("storage", () => useSession.setState({ token: stored() }));
