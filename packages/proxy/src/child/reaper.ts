// The program that the watchdog runs when the proxy has died: it ends the servers whose process ids it is given.
import { endTree, signal } from "./process-tree.js";

for (const pid of process.argv.slice(2).map(Number)) {
  // Their input closed with the proxy.
  void endTree({ pid, isRunning: () => signal(pid, 0), closeInput() {} });
}
