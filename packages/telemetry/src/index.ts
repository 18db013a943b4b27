export { type CallLogOptions, type CallRecord, callLog, callLogDescription } from "./call-log.js";
export { hasTelemetrySdk } from "./instruments.js";
export type { PayloadOptions, Sizes } from "./observe.js";
export { telemetry, telemetryDescription } from "./telemetry.js";
