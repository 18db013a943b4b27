// The entry point `@toolpipe/telemetry/call-log`: `callLog` for programs that don't want to load
// OpenTelemetry.
export { type CallLogOptions, type CallRecord, callLog, callLogDescription } from "./call-log.js";
export type { PayloadOptions, Sizes } from "./observe.js";
