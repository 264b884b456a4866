const KEY = "moothall:theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme holds until the user picks one. */
export function applyTheme(chosen: () => string | null = () => localStorage.getItem(KEY)) {
  system.onchange = () => applyTheme(chosen);
  document.documentElement.dataset.theme = chosen() ?? (system.matches ? "dark" : "light");
}

export function switchTheme() {
  localStorage.setItem(KEY, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
}
