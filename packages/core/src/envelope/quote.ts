// Quotes the strings in an envelope (a tool result as JSON text), whose bytes have to match those that a
// gateway written in Go produces.

/**
 * Quotes a string as Go's `json.Marshal` does: like `JSON.stringify`, but with `<`, `>`, `&`, U+2028 and
 * U+2029 escaped too. A lone surrogate, which Go would replace, stays as its escape.
 */
export function quote(text: string): string {
  return text.length < LONG || !text.isWellFormed() ? quoteShort(text) : quoteLong(text);
}

function quoteShort(text: string): string {
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

// On HTML or source code, `replace` takes many times as long as `JSON.stringify`. Long text is therefore
// escaped in one pass over its UTF-8 bytes, a chunk at a time, with a lookup table that `quoteShort` fills.

const LONG = 1024;
const CHUNK = 16 * 1024;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const input = new Uint8Array(CHUNK);
const SLOT = 8;
const output = new Uint8Array(CHUNK * SLOT);

/**
 * The lookup table. For each byte, `slots` has its escaped form in 8 bytes, and `lengths` has that form's
 * length.
 */
const slots = new Uint8Array(256 * SLOT);
const lengths = Uint8Array.from({ length: 256 }, (_, byte) => {
  const written = byte < 0x80 ? encoder.encode(quoteShort(String.fromCharCode(byte)).slice(1, -1)) : [byte];
  slots.set(written, byte * SLOT);
  return written.length;
});

function quoteLong(text: string): string {
  let quoted = '"';
  for (let done = 0; done < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(done, done + CHUNK + 1), input);
    const chunk = decoder.decode(output.subarray(0, escapeBytes(written)));
    quoted += chunk.replace(/[\u2028\u2029]/g, unicodeEscape);
    done += read;
  }
  return `${quoted}"`;
}

/** Escapes the first `length` bytes of `input` into `output`, and returns the number of bytes written. */
function escapeBytes(length: number): number {
  const [from, to] = [new DataView(slots.buffer), new DataView(output.buffer)];
  let end = 0;
  for (let index = 0; index < length; index++) {
    const byte = input[index] as number;
    // All 8 bytes of a slot are copied as one double, and the next copy overwrites the excess. A slot ends in
    // zeros, so it is never a NaN, whose bits could change.
    to.setFloat64(end, from.getFloat64(byte * SLOT, true), true);
    end += lengths[byte] as number;
  }
  return end;
}
