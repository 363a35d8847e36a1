import js from "@eslint/js";
import globals from "globals";

// These are older than the checks, and are left out of them.
const UNCHECKED = `axes chart controls dom downloads figure legend main marks panel scales slider
  surface sweeps theme traces url wire`.split(/\s+/);

const typed = {
  create: (context) => ({
    Program(node) {
      if (context.sourceCode.text.startsWith("// @ts-check")) return;
      context.report({ node, message: "Start the file with // @ts-check, so that tsc reads it." });
    },
  }),
};

export default [
  { ignores: ["*", "!numviz", `numviz/{live,ui}/static/{${UNCHECKED}}.js`] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    plugins: { numviz: { rules: { typed } } },
    rules: { "numviz/typed": "error", eqeqeq: "error", "prefer-const": "error" },
  },
];
