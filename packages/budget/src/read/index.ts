// This folder implements `read_result`, the tool with which a model queries and pages a result that was cut,
// so that the hidden text stays within its reach. It also writes and parses the note at the end of a cut
// result.
// This file is `@toolpipe/budget/reader`, which exports what toolpipe's other packages need. It is not an API
// for users.

export {
  isOwnEntry,
  READ_RESULT,
  RESULT_TYPE,
  readerCall,
  resultEntry,
  storeIdOf,
} from "@toolpipe/core/internal";
export { estimateTokens } from "../tokens.js";
export { queryUri } from "./calls.js";
export { storeAndRemember } from "./entries.js";
export { parseCutNote } from "./note.js";
export { readerTool } from "./reader-tool.js";
