// The program that the watchdog (watchdog.ts) runs after the proxy has died. It stops the servers whose
// process ids are its arguments.
import { sendSignal, stopProcessTree } from "./process-tree.js";

for (const pid of process.argv.slice(2).map(Number)) {
  // There is no stdin to close: the servers' stdin closed when the proxy died.
  void stopProcessTree({ pid, isRunning: () => sendSignal(pid, 0), closeInput() {} });
}
