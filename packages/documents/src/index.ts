// `@toolpipe/documents`: a middleware that extracts the text of the PDFs, Office files and text files that a
// tool returns as base64 blobs. Many hosts drop such a file, or show the model its base64. Start at
// document-text.ts. The parsers are in readers/, and run in worker threads.

export { documentText } from "./document-text.js";
export { type DocumentTextOptions, description, type FileInResult } from "./options.js";
