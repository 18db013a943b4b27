// What the page holds of a recording.

/** A piece of a result. Its `body` is a text, JSON or base64; in the page, it is the index of that among the call's `bodies`. */
export interface Part<Body = string> {
  kind: "text" | "json" | "image" | "audio" | "label";
  label: string;
  body?: Body;
  /** Of an image or of audio: a type that can hold no script. */
  mimeType?: string;
  /** Of an embedded resource. The label has it too. */
  uri?: string;
}

export interface Side<Body = number> {
  title: string;
  /** What to know before reading the parts. */
  notes: string[];
  parts: Part<Body>[];
}

export interface CallDetails {
  facts: [name: string, value: string][];
  notes: string[];
  arguments: Side;
  sent: Side;
  got: Side;
  /** The result as it left the proxy, where the model got it in another form. */
  given?: Side;
  stages: { name: string; reason?: string; changes: string[] }[];
  /** What to say if `stages` is empty. */
  noChanges: string;
  bodies: string[];
}

/** In bytes: of the text and JSON that a model could read, and of images, audio and other files. */
export interface Size {
  text: number;
  media: number;
}

/** What a call does with an earlier one: it reads its stored result, collects its result, or refers to it in an argument. */
export interface Link {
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
  sent: Size;
  got: Size;
  /** Whether it is a success with something in its result, and so needs no badge. */
  isUsual: boolean;
  isError: boolean;
  isChanged: boolean;
  links: Link[];
}

export interface Overview {
  name: string;
  notes: string[];
  calls: CallSummary[];
}
