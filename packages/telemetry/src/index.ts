// Middleware that records what happens to tool calls: `callLog` gives a record for each call, and `telemetry`
// gives OpenTelemetry spans and metrics. Both show what the inner stages changed, which a user could not
// otherwise see. Arguments, results and error messages may hold secrets, so they are recorded only on
// request.

export * from "./call-log-alone.js";
export { hasTelemetrySdk } from "./instruments.js";
export { telemetry, telemetryDescription } from "./telemetry.js";
