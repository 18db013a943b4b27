const SAMPLES = 256;

/**
 * A cheap hash of a range of a text. It uses the length and a fixed number of evenly spaced characters, so it
 * costs the same at any length. Different texts usually get different hashes, but a collision is easy to
 * construct.
 */
export function fingerprint(text: string, start = 0, end = text.length, samples = SAMPLES): number {
  let hash = end - start;
  for (let sample = 0; sample < samples; sample++) {
    const at = start + Math.floor((sample * (end - start)) / samples);
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return hash >>> 0;
}
