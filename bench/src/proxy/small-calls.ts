// A worker thread that makes small calls in its own session until it is told to stop, and then reports its
// longest wait.

import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { newSession } from "./clients.js";

const client = await newSession({} as ChildProcess, workerData, "claude-code");
for (let count = 0; count < 20; count++) await client.call();
let [isStopped, longest] = [false, 0];
parentPort?.once("message", () => {
  isStopped = true;
});
parentPort?.postMessage("ready");
while (!isStopped) {
  const start = performance.now();
  await client.call();
  longest = Math.max(longest, performance.now() - start);
  await sleep(5);
}
parentPort?.postMessage(longest);
