// Middleware that replaces secrets with `[redacted]` before they reach a model, a store or a log. A secret is
// recognised by its format (`formats.ts`), by the name that it is given (`names.ts`, `values.ts`), or by the
// user's options. `redactor.ts` walks a message and applies these rules. Every built-in rule takes linear
// time, which is why the regular expressions in this folder bound their repetitions.

export type { RedactOptions } from "./options.js";
export { description, redact } from "./redact.js";
