// The token is in localStorage, which is separate for each port. A cookie would go to every server on this machine.
const key = "plimsoll.token";

// One from the address is stored only once it has worked, so that a wrong link cannot lock the other tabs.
let untried: string | null = null;

/** Takes the token out of the address, so that a copied link never carries it. */
export function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return;
  untried = /^\w+$/.test(given) ? given : null;
  history.replaceState(null, "", location.pathname + location.search);
}

export async function fetchWithToken(path: string, init: RequestInit = {}): Promise<Response> {
  const token = untried ?? localStorage.getItem(key) ?? "";
  const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${token}` } });
  if (token !== untried) return response;
  untried = null;
  if (response.status === 401) return fetchWithToken(path, init);
  localStorage.setItem(key, token);
  return response;
}
