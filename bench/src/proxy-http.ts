// Compares the proxy over HTTP with other MCP proxies.

import { compare, type Row } from "./measure.js";
import { type Client, growth, load, overHttp, PROBED, PROXY, SERVER } from "./proxy/clients.js";
import { PEERS, withPeers } from "./proxy/peers.js";

const BATCH = 320;

export function run(): Row[] {
  return withPeers("./proxy-http.js", "measure");
}

export async function measure(): Promise<Row[]> {
  let port = 8000;
  const serve = (args: (port: string) => string[]): Promise<Client> =>
    overHttp(args(String(++port)), port, process.env);
  const ours = (port: string): string[] => [...PROXY, "--port", port, "--", ...SERVER];
  const rows: Row[] = [];
  for (const [name, args] of Object.entries(PEERS)) {
    const [proxy, peer] = [await serve(ours), await serve((port) => args(port, SERVER))];
    await load(proxy, 5000);
    await load(peer, 5000);
    const busy = await compare(
      `HTTP, time a call under load, against \`${name}\``,
      () => load(proxy, BATCH),
      () => load(peer, BATCH),
      0.4,
    );
    const size = 5 * 2 ** 20;
    rows.push(
      { ...busy, cost: busy.cost / BATCH, baseline: busy.baseline / BATCH },
      await compare(
        `HTTP, a 5 MiB image, against \`${name}\``,
        () => proxy.call(size),
        () => peer.call(size),
        0.333,
      ),
    );
    await Promise.all([proxy.close(), peer.close()]);
  }
  return [...rows, await growth("HTTP", await serve((port) => [...PROBED, ...ours(port)]))];
}
