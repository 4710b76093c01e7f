import js from "@eslint/js";

// The component has no sandbox, so users' text must never be read as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }], // the joined scripts are checked for the rest
      "no-undef": "off", // tsc knows the browser's names, and checks them
      "no-restricted-properties": ["error", ...markup],
      "prefer-const": ["error", { destructuring: "all" }],
      eqeqeq: ["error", "smart"],
    },
  },
];
