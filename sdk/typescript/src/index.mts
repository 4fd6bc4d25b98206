// `import` gets the CommonJS build too, so a program that uses both has one child and one set of classes.
export * from "./index.js";
