/** The outcome of `toolpipe check`: `data` is printed with `--json`, and `text` without. */
export interface CheckReport {
  isClean: boolean;
  data: object;
  text: string;
}
