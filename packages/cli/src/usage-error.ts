/**
 * A mistake in the command line or the config. It is printed without a stack trace, as its message says
 * enough.
 */
export class UsageError extends Error {}
