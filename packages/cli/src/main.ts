// The entry point of the `toolpipe` command. It runs the subcommand, each of which has a folder here, and
// exits with its status. A thrown error gives status 2: a `UsageError` prints only its message, and any other
// error its stack.

import { logToStderr, messageOf, within } from "@toolpipe/proxy/kit";
import { isCommand, readArguments } from "./arguments.js";
import { USAGE, version } from "./usage.js";
import { UsageError } from "./usage-error.js";

// Ignore errors on stderr, such as a closed pipe. The logger guards only its own writes, and both middleware
// and the final flush write to stderr without it.
process.stderr.on("error", () => {});

// Each command is imported only when it is run, to keep start-up short: a host is waiting for the proxy.
async function run(argv: string[]): Promise<number> {
  const [command = "", ...rest] = argv;
  if (command === "--version" || command === "-v") return print(version());
  if (command === "--help" || command === "-h" || command === "help") return print(USAGE);
  if (!isCommand(command)) {
    throw new UsageError(`${command ? `There is no command "${command}"` : "Give a command"}.\n\n${USAGE}`);
  }
  const flags = await readArguments(command, rest);
  if (flags.help) return print(USAGE);
  if (command === "proxy") return (await import("./proxy/command.js")).proxy(flags);
  if (command === "probe") return (await import("./probe/command.js")).probe(flags);
  if (command === "check") return (await import("./check/command.js")).check(flags);
  if (command === "status") return (await import("./status/command.js")).status(flags);
  if (command === "view") return (await import("./view/command.js")).view(flags);
  if (command === "login" || command === "logout")
    return (await import("./login/command.js"))[command](flags);
  return (await import("./install/command.js")).editHostFiles(command, flags);
}

function print(text: string): number {
  console.log(text);
  return 0;
}

async function main(): Promise<void> {
  const status = await run(process.argv.slice(2)).catch((error: unknown) => {
    logToStderr(
      error instanceof UsageError || !(error instanceof Error) ? messageOf(error) : String(error.stack),
    );
    return 2;
  });
  // Middleware may have left timers or sockets open, so the process exits explicitly, after flushing its
  // output.
  await new Promise((resolve) => process.stdout.write("", resolve));
  await within(500, new Promise((resolve) => process.stderr.write("", resolve)));
  process.exit(status);
}

// There is no top-level await here. In the bundled build, the chunks that `main` loads import from this file,
// so awaiting them would deadlock.
void main();
