// A private npm registry on loopback, to which the release tests publish toolpipe's packages.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { eventually } from "@toolpipe/fixtures/cli";
import { listen } from "@toolpipe/fixtures/connect";
import { run } from "@toolpipe/fixtures/helpers";
import { node24, program } from "@toolpipe/fixtures/programs";
import { ENV } from "./outside.js";

/**
 * Starts Verdaccio, and returns an environment in which npm uses only that registry. Verdaccio fetches
 * third-party packages from the usual registry, but never toolpipe's own.
 */
export async function startRegistry(home) {
  const usual = (await run("npm", ["config", "get", "registry"], { env: ENV })).stdout.trim();
  const free = await listen(() => {});
  await free.close();
  const { host, origin } = free.url;
  const ours = { access: "$all", publish: "$all" };
  const config = {
    storage: "storage",
    listen: host,
    web: { enable: false },
    log: { type: "stdout", level: "fatal" },
    uplinks: { usual: { url: usual, timeout: "120s", max_fails: 100 } },
    packages: { "@toolpipe/*": ours, toolpipe: ours, "**": { access: "$all", proxy: "usual" } },
  };
  await writeFile(join(home, "verdaccio.yaml"), JSON.stringify(config));
  await writeFile(
    join(home, "npmrc"),
    `registry=${origin}/\n//${host}/:_authToken=none\naudit=false\nfund=false\n`,
  );
  const child = spawn(node24(), [program("verdaccio"), "--config", "verdaccio.yaml"], {
    cwd: home,
    env: { HOME: home, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS },
    stdio: ["ignore", "inherit", "inherit"],
  });
  const exited = once(child, "exit");
  const stop = () => child.kill("SIGKILL") && exited;
  await eventually(() => fetch(`${origin}/-/ping`)).catch(async (error) => {
    await stop();
    throw error;
  });
  const settings = { registry: `${origin}/`, userconfig: join(home, "npmrc"), cache: join(home, "cache") };
  const env = {
    ...ENV,
    ...Object.fromEntries(Object.entries(settings).map(([key, value]) => [`npm_config_${key}`, value])),
  };
  return {
    env,
    stop,
    versionsOf: async (name) => Object.keys((await (await fetch(`${origin}/${name}`)).json()).versions ?? {}),
  };
}
