import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows each file's globals, and reports these
      "max-lines-per-function": ["error", 80],
      "no-var": "error",
      "prefer-const": "error",
      eqeqeq: "error",
    },
  },
];
