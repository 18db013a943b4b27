// `@toolpipe/core/testing`: the checks that toolpipe's own middleware pass, for any test runner.

export { type CheckOptions, checkMiddleware } from "./check.js";
