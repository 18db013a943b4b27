/**
 * The protocol violations by a server that the proxy tolerates without failing a request. Each description
 * continues a sentence that starts with the server's name.
 */
export const WIRE_FAULTS = {
  noise: "wrote something other than a JSON-RPC message to stdout",
  framing: "sent a message that is not on a line of its own",
  json: "sent JSON with NaN, Infinity or a raw control character in it",
  encoding: "sent bytes that are not UTF-8, and each became U+FFFD",
  members: "sent a message with members that JSON-RPC doesn't allow",
  id: "answered with an id of another type than the request's",
  "wrong-id": "answered with another id than the request's, or with none",
  "stray-reply": "sent a response that matches no request",
};

/** A kind of invalid output from a server that the proxy has fixed or dropped. */
export type WireFault = keyof typeof WIRE_FAULTS;
