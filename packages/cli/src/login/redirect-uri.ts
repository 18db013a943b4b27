import { isLoopback } from "@toolpipe/proxy/kit";

/** The end of the error message for an invalid redirect URI. */
export const REDIRECT_URI_RULE = "takes an http address on loopback, such as http://127.0.0.1:8765/callback";

/**
 * Whether a URL can be the redirect URI of an OAuth login. toolpipe has to listen there, so it must be http
 * on loopback.
 */
export function isRedirectUri(text: string): boolean {
  return URL.canParse(text) && new URL(text).protocol === "http:" && isLoopback(new URL(text).hostname);
}
