/** What the functions that repair one content block need to know about the result that contains it. */
export interface BlockRepairContext {
  /** The block's index in `content`. It is used to make a URI for an embedded resource that has none. */
  index: number;
  /** The protocol version in use, which decides what block types exist. */
  protocolVersion: string | undefined;
  /** Converts a value to text. Base64 media in a value that is not a string is moved to blocks of its own. */
  asText(value: unknown): string;
}
