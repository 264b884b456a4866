// Switches between the light and the dark theme.

const THEME_KEY = "moothall:theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (prefersDark.matches ? "dark" : "light");

/** Use the theme that the user has picked, or else the system's. */
export function applyTheme() {
  prefersDark.onchange = applyTheme;
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? systemTheme();
}

/** Use the system's theme. This is for shared pages, which may have no access to storage. */
export function applySystemTheme() {
  prefersDark.onchange = applySystemTheme;
  document.documentElement.dataset.theme = systemTheme();
}

export function toggleTheme() {
  const isDark = document.documentElement.dataset.theme === "dark";
  localStorage.setItem(THEME_KEY, isDark ? "light" : "dark");
  applyTheme();
}
