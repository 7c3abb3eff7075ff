// Writes ../static, which the Go package embeds.
import { readFile, rm } from "node:fs/promises";
import { build } from "esbuild";

const licence = await readFile("node_modules/preact/LICENSE", "utf8");

await rm("../static", { recursive: true, force: true });
await build({
  entryPoints: [{ in: "src/main.tsx", out: "app" }, { in: "src/styles/index.css", out: "app" }, "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  entryNames: "[name]",
  outdir: "../static",
  bundle: true,
  minify: true,
  lineLimit: 200,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  banner: { js: `/*! Built from internal/web/ui by \`make generate\`. It includes Preact:\n\n${licence}*/` },
});
