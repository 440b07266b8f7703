import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["dist", "src/wasm-bytes.ts"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    files: ["src/**", "viewer/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
