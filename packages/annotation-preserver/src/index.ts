// Middleware for the annotations of content blocks (`audience`, `priority` and `lastModified`). A stage that
// rebuilds a block easily drops them, and a block meant only for the user could then reach the model. This
// package restores lost annotations, and filters blocks by their audience.
// https://modelcontextprotocol.io/specification/2025-11-25/server/resources

export { annotationPreserver, description } from "./annotation-preserver.js";
export { audienceFilter, forAudience } from "./audience.js";
export { restoreAnnotations } from "./restore.js";
