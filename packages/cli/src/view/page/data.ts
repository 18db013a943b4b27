// The data that `toolpipe view` embeds in its page as JSON, and that the page's script reads: one `RecordingOverview`,
// and the `CallDetails` of each call.

/**
 * A piece of a result. Its `body` is text, JSON or base64. In the page, `body` is an index into the call's
 * `bodies` instead.
 */
export interface DisplayPart<Body = string> {
  kind: "text" | "json" | "image" | "audio" | "label";
  label: string;
  body?: Body;
  /** For an image or audio: its type, which is never one that can hold a script. */
  mimeType?: string;
  /** For an embedded resource: its URI, which is also in the label. */
  uri?: string;
}

/** One view of a call, such as what the server sent or what the model got. */
export interface CallSide<Body = number> {
  title: string;
  /** Remarks that are shown above the parts. */
  notes: string[];
  parts: DisplayPart<Body>[];
}

export interface CallDetails {
  facts: [name: string, value: string][];
  notes: string[];
  arguments: CallSide;
  /** What the server sent. */
  sent: CallSide;
  /** What the model got or, if that is not known, what the host was given. */
  got: CallSide;
  /** The result as it left the proxy. Present only if `got` is what the model got. */
  given?: CallSide;
  stages: { name: string; reason?: string; changes: string[] }[];
  /** What to say if `stages` is empty. */
  noChangesText: string;
  bodies: string[];
}

/**
 * A size in bytes: `text` is the text and JSON that a model could read, and `media` is images, audio and
 * other files.
 */
export interface DisplaySize {
  text: number;
  media: number;
}

/**
 * A link to an earlier call. The later call reads its stored result, collects the result of a slow call or
 * task, or refers to its result in an argument.
 */
export interface CallLink {
  kind: "reads" | "collects" | "refers";
  /** The index of the earlier call. */
  call: number;
}

export interface CallSummary {
  tool: string;
  /** The gateway's tool by which it was called, such as `call_tool`. */
  through?: string;
  server: string;
  /** The start of the arguments. */
  preview: string;
  time: string;
  caller: string;
  outcome: string;
  durationMs: number;
  sent: DisplaySize;
  got: DisplaySize;
  /** Whether it is a success with something in its result, and so needs no badge. */
  isUsual: boolean;
  isError: boolean;
  isChanged: boolean;
  links: CallLink[];
}

export interface RecordingOverview {
  name: string;
  notes: string[];
  calls: CallSummary[];
}
