const key = "plimsoll.theme";

export function applySavedTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(key) ?? "system";
}

/** Switches between light and dark. Choosing the system's own goes back to following it. */
export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(key) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(key);
  else localStorage.setItem(key, next);
  applySavedTheme();
}
