import { render } from "preact";
import { App } from "./app";
import { applySavedTheme } from "./theme";
import { takeTokenFromAddress } from "./token";

applySavedTheme();
takeTokenFromAddress();
// Pasting the address into an open tab changes only the fragment, and loads nothing.
addEventListener("hashchange", takeTokenFromAddress);

const root = document.getElementById("app");
if (root) render(<App />, root);
