// How the app is bundled for `pxlab` to serve under /studio/.
import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";
import { dependencies } from "./package.json";

/** Vite lists only the packages that have code in the bundle. */
const fontLicences: Plugin = {
  name: "font-licences",
  generateBundle() {
    const fonts = Object.keys(dependencies).filter((name) => name.startsWith("@fontsource"));
    const texts = fonts.map((name) => `## ${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
    this.emitFile({ type: "asset", fileName: "font-licences.txt", source: texts.join("\n") });
  },
};

export default defineConfig({
  base: "/studio/",
  plugins: [fontLicences],
  esbuild: { jsx: "automatic" },
  // The server replaces this in index.html with the nonce of each response's content security policy.
  html: { cspNonce: "__CSP_NONCE__" },
  build: {
    target: "es2022",
    // The policy allows no `data:` fonts.
    assetsInlineLimit: 0,
    // The bundled libraries' licences ask to be shipped with them.
    license: { fileName: "licences.txt" },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    rollupOptions: {
      // "use client" marks server components, which this app does not have.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
});
