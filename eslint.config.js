import js from "@eslint/js";
import { defineConfig } from "eslint/config";

export default defineConfig({
  files: ["gcor_cli/present/page/scripts/typed/*.js"],
  extends: [js.configs.recommended],
  languageOptions: { sourceType: "script", parserOptions: { ecmaFeatures: { impliedStrict: true } } },
  rules: {
    // The scripts share their top-level names. TypeScript sees them all, and so finds those that are undefined.
    "no-undef": "off",
    "no-unused-vars": ["error", { vars: "local" }],
    eqeqeq: "error",
    "no-var": "error",
    "prefer-const": "error",
  },
});
