export { description, type ReferencesOptions, references } from "./references.js";
