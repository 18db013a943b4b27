import { isIPv4 } from "node:net";

/** Whether a host name or IP address is this machine's loopback. An IPv6 address may be in brackets. */
export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}

/** Whether a secret may be sent to a URL: over https, or over plain http to loopback. */
export function isSafeAddress(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname));
}
