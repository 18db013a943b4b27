// The `budget` middleware keeps tool results within a size limit, so that a host doesn't reject them or
// truncate them silently. It cuts a long result (shortens it and stores the whole), and adds the tool
// `read_result`, with which the model queries the rest. `cut/` chooses what is shown, `formats/` recognises
// the text's format, `map/` outlines the whole result, `read/` implements the tool, and `query/` runs its
// queries.

export { budget } from "./budget.js";
export { type BudgetOptions, description } from "./options.js";
