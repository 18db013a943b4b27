// Middleware that lets a model pass a stored result or a file to a tool by its address (a "reference"), such
// as `toolpipe://store/ID`. The address is replaced with the content before the tool runs. Without it the
// model has to retype the content, which costs tokens and can corrupt it.

export { description, type ReferencesOptions, references } from "./references.js";
