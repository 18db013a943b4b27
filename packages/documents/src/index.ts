export { documentText } from "./document-text.js";
export { type DocumentTextOptions, description, type FileInResult } from "./options.js";
