// `@toolpipe/budget/reader`: what toolpipe's other packages need of `read_result`. It is no API for users.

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
export { keep } from "./entries.js";
export { noteIn } from "./note.js";
export { readerTool } from "./reader-tool.js";
