import { isLoopback } from "@toolpipe/proxy/kit";

export const REDIRECT_URI_RULE = "takes an http address on loopback, such as http://127.0.0.1:8765/callback";

export function isRedirectUri(text: string): boolean {
  return URL.canParse(text) && new URL(text).protocol === "http:" && isLoopback(new URL(text).hostname);
}
