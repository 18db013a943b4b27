/** A mistake in the command line or the config. Its message is all that the user needs to see. */
export class UsageError extends Error {}
