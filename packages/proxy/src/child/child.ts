// This folder runs a server as a child process: it starts the process, finds the messages in its stdout, and
// stops it with all of its descendants. Real servers mix logs into stdout, hang at start-up and leave
// processes behind. None of that may lose a response or leave a process running after the proxy.

import { existsSync } from "node:fs";
import { deferred } from "@toolpipe/core/internal";
import { isRequest, isResponse, type Message } from "@toolpipe/core/jsonrpc";
import { messageOf } from "../log.js";
import type { CommandTarget } from "../targets.js";
import type { LinkHandlers, ServerLink } from "../upstream/link.js";
import { within } from "../wait.js";
import { Channel } from "../wire/channel.js";
import type { WireOptions } from "../wire/codec.js";
import type { MessageSource } from "../wire/source.js";
import { FirstMessageWatch } from "./first-message.js";
import { OutputReader } from "./output.js";
import { type ServerProcess, startProcess, stopProcess } from "./process.js";
import { copyToStderr, logLines } from "./stderr.js";

/**
 * How long to wait between a server's exit and the end of its output, in either order. The wait is limited
 * because a grandchild process may hold the output open.
 */
const SETTLE_MS = 250;

/** The link to one server process, over its stdin and stdout. */
export class ChildProcessLink implements ServerLink {
  #process: ServerProcess | undefined;
  #channel: Channel | undefined;
  #output: OutputReader | undefined;
  #firstMessage: FirstMessageWatch | undefined;
  #closing: Promise<void> | undefined;
  #gone: Promise<unknown> = Promise.resolve();
  #hasPendingRequest = false;

  constructor(target: CommandTarget, wire: WireOptions, handlers: LinkHandlers) {
    const failed = (error: unknown): void =>
      handlers.onEnd({ cause: `could not be started: ${startFailureReason(target, error)}`, reached: false });
    try {
      this.#process = startProcess(target).on("error", failed);
      if (this.#process.pid !== undefined) this.#listen(this.#process, target, wire, handlers);
    } catch (error) {
      queueMicrotask(() => failed(error));
    }
  }

  send(message: Message, source?: MessageSource): void {
    // While the server is busy with a request, batching the writes delays nothing, and wakes it less often.
    if (this.#hasPendingRequest) this.#channel?.batchWrites();
    this.#hasPendingRequest ||= isRequest(message);
    this.#output?.noteSent(message);
    this.#firstMessage?.noteSent(message);
    this.#channel?.send(message, source);
  }

  pause(paused: boolean): void {
    this.#channel?.pause(paused);
    this.#output?.pause(paused);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      if (!this.#process) return;
      this.#firstMessage?.stop();
      await stopProcess(this.#process);
      await within(SETTLE_MS, this.#gone);
      for (const stream of this.#process.stdio ?? []) stream?.destroy();
    })();
    return this.#closing;
  }

  #listen(
    child: ServerProcess,
    { name, stderr }: CommandTarget,
    wire: WireOptions,
    handlers: LinkHandlers,
  ): void {
    const [exited, stdoutEnded] = [deferred<string>(), deferred()];
    const stderrEnded =
      child.stderr &&
      (stderr === "inherit"
        ? copyToStderr(child.stderr)
        : logLines(child.stderr, (line) => wire.log(`[${name}] ${line}`)));
    const firstMessage = new FirstMessageWatch(child.stdin, {
      onSuspected: (cause) => wire.log(`The server "${name}" ${cause}.`),
      onGivenUp: (cause) => handlers.onEnd({ cause, reached: true }),
    });
    this.#firstMessage = firstMessage;
    child.stderr?.on("data", (output) => firstMessage.noteOutput(output));
    let isDying = false;
    this.#output = new OutputReader(wire.maxMessageBytes, {
      onMessage: (source) => {
        if (firstMessage.consumes(source.message)) return;
        if (isResponse(source.message)) this.#hasPendingRequest = false;
        handlers.onMessage(source);
      },
      onUnreadable: handlers.onUnreadable,
      onNoise(line) {
        firstMessage.noteOutput(line);
        wire.log(`"${name}" wrote to stdout: ${line}`);
        wire.onWireFault?.({ server: name, fault: "noise" });
      },
    });
    this.#channel = new Channel(child.stdout, child.stdin, this.#output, {
      log: wire.log,
      // A process that can take no more input counts as congested, so that messages wait for the next one.
      onCongestion: (congested) => handlers.onCongestion(congested || isDying || !child.stdin.writable),
      onEnd: stdoutEnded.resolve,
    });
    const stdinFailed = deferred();
    child.stdin.on("error", () => stdinFailed.resolve());
    child.on("exit", (code, signal) => {
      this.pause(false);
      exited.resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`);
    });
    this.#gone = Promise.race([exited.promise, stdoutEnded.promise, stdinFailed.promise]).then(async () => {
      // Report congestion, so that further messages are queued for the next process.
      isDying = true;
      handlers.onCongestion(true);
      const [cause] = await Promise.all([
        within(SETTLE_MS, exited.promise),
        within(SETTLE_MS, Promise.all([stdoutEnded.promise, stderrEnded])),
      ]);
      const closed = child.stdout.readable ? "closed its input" : "closed its output";
      if (!this.#closing) handlers.onEnd({ cause: firstMessage.explain(cause ?? closed), reached: true });
    });
  }
}

/** Explains why a command could not be started, without showing its arguments, which may be secret. */
function startFailureReason({ command, cwd }: CommandTarget, error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (cwd !== undefined && !existsSync(cwd)) return `its working directory ${cwd} does not exist`;
  if (code === "EACCES") return `the command "${command}" is not executable (EACCES)`;
  if (code !== "ENOENT") return code ?? messageOf(error);
  const [word = "", ...rest] = command.split(" ");
  return rest.length > 0
    ? `the command "${word} …" was not found (ENOENT); if it has arguments in it, give them one by one`
    : `the command "${command}" was not found (ENOENT)`;
}
