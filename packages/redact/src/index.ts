export type { RedactOptions } from "./options.js";
export { description, redact } from "./redact.js";
