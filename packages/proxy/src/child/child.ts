import { existsSync } from "node:fs";
import { deferred } from "@toolpipe/core/internal";
import { isRequest, isResponse, type Message } from "@toolpipe/core/jsonrpc";
import { messageOf } from "../log.js";
import type { Command } from "../targets.js";
import type { Link, LinkHandlers } from "../upstream/link.js";
import { within } from "../wait.js";
import { Channel } from "../wire/channel.js";
import type { WireOptions } from "../wire/codec.js";
import type { Source } from "../wire/source.js";
import { FirstAnswer } from "./first-answer.js";
import { OutputReader } from "./output.js";
import { type ServerProcess, startProcess, stopProcess } from "./process.js";
import { copyToStderr, logLines } from "./stderr.js";

/** How long a server's exit and the end of its output may lie apart. A grandchild may hold the output open. */
const SETTLE_MS = 250;

/** A server in a child process, spoken to over stdio. */
export class Child implements Link {
  #process: ServerProcess | undefined;
  #channel: Channel | undefined;
  #output: OutputReader | undefined;
  #firstAnswer: FirstAnswer | undefined;
  #closing: Promise<void> | undefined;
  #gone: Promise<unknown> = Promise.resolve();
  #hasWork = false;

  constructor(target: Command, wire: WireOptions, handlers: LinkHandlers) {
    const failed = (error: unknown): void =>
      handlers.onEnd({ cause: `could not be started: ${whyNot(target, error)}`, reached: false });
    try {
      this.#process = startProcess(target).on("error", failed);
      if (this.#process.pid !== undefined) this.#listen(this.#process, target, wire, handlers);
    } catch (error) {
      queueMicrotask(() => failed(error));
    }
  }

  send(message: Message, source?: Source): void {
    // A server that has work already loses nothing by the wait, and is woken less often.
    if (this.#hasWork) this.#channel?.gather();
    this.#hasWork ||= isRequest(message);
    this.#output?.noteSent(message);
    this.#firstAnswer?.noteSent(message);
    this.#channel?.send(message, source);
  }

  pause(paused: boolean): void {
    this.#channel?.pause(paused);
    this.#output?.pause(paused);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      if (!this.#process) return;
      this.#firstAnswer?.stop();
      await stopProcess(this.#process);
      await within(SETTLE_MS, this.#gone);
      for (const stream of this.#process.stdio ?? []) stream?.destroy();
    })();
    return this.#closing;
  }

  #listen(child: ServerProcess, { name, stderr }: Command, wire: WireOptions, handlers: LinkHandlers): void {
    const [exited, silent] = [deferred<string>(), deferred()];
    const logged =
      child.stderr &&
      (stderr === "inherit"
        ? copyToStderr(child.stderr)
        : logLines(child.stderr, (line) => wire.log(`[${name}] ${line}`)));
    const firstAnswer = new FirstAnswer(child.stdin, {
      onSuspected: (cause) => wire.log(`The server "${name}" ${cause}.`),
      onGivenUp: (cause) => handlers.onEnd({ cause, reached: true }),
    });
    this.#firstAnswer = firstAnswer;
    child.stderr?.on("data", (output) => firstAnswer.noteOutput(output));
    let isDying = false;
    this.#output = new OutputReader(wire.maxMessageBytes, {
      onMessage: (source) => {
        if (firstAnswer.takes(source.message)) return;
        if (isResponse(source.message)) this.#hasWork = false;
        handlers.onMessage(source);
      },
      onUnreadable: handlers.onUnreadable,
      onNoise(line) {
        firstAnswer.noteOutput(line);
        wire.log(`"${name}" wrote to stdout: ${line}`);
        wire.onWireFault?.({ server: name, fault: "noise" });
      },
    });
    this.#channel = new Channel(child.stdout, child.stdin, this.#output, {
      log: wire.log,
      onCongestion: (congested) => handlers.onCongestion(congested || isDying || !child.stdin.writable),
      onEnd: silent.resolve,
    });
    const deaf = deferred();
    child.stdin.on("error", () => deaf.resolve());
    child.on("exit", (code, signal) => {
      this.pause(false);
      exited.resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`);
    });
    this.#gone = Promise.race([exited.promise, silent.promise, deaf.promise]).then(async () => {
      // What comes from now on is for the next process.
      isDying = true;
      handlers.onCongestion(true);
      const [cause] = await Promise.all([
        within(SETTLE_MS, exited.promise),
        within(SETTLE_MS, Promise.all([silent.promise, logged])),
      ]);
      const closed = child.stdout.readable ? "closed its input" : "closed its output";
      if (!this.#closing) handlers.onEnd({ cause: firstAnswer.explain(cause ?? closed), reached: true });
    });
  }
}

function whyNot({ command, cwd }: Command, error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (cwd !== undefined && !existsSync(cwd)) return `its working directory ${cwd} does not exist`;
  if (code === "EACCES") return `the command "${command}" is not executable (EACCES)`;
  if (code !== "ENOENT") return code ?? messageOf(error);
  const [word = "", ...rest] = command.split(" ");
  return rest.length > 0
    ? `the command "${word} …" was not found (ENOENT); if it has arguments in it, give them one by one`
    : `the command "${command}" was not found (ENOENT)`;
}
