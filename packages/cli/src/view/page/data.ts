// What the page holds of a recording. The command works it all out, so that the page only has to show it.

/** A piece of a result. Its `body` is a text, JSON or base64; in the page, it is the index of that among the call's `bodies`. */
export interface Part<Body = string> {
  kind: "text" | "json" | "image" | "audio" | "label";
  label: string;
  body?: Body;
  /** Of an image or of audio: a type that can hold no script. */
  mimeType?: string;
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
  bodies: string[];
}

export interface CallSummary {
  tool: string;
  time: string;
  caller: string;
  outcome: string;
  duration: string;
  /** Whether it is a success with something in its result, and so needs no badge. */
  isUsual: boolean;
  isError: boolean;
  isChanged: boolean;
}

export interface Overview {
  name: string;
  notes: string[];
  calls: CallSummary[];
}
