// `@toolpipe/core/testing`: the checks that toolpipe's own middleware pass, for use with any test runner.
// They catch the mistakes that lose data silently, such as mutating a result or dropping its unknown fields.

export { type CheckOptions, checkMiddleware } from "./check.js";
