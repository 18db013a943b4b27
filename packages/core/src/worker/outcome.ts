/** Why a job in a worker thread returned no value. */
export interface JobFailure {
  /**
   * `"time"` and `"memory"`: the job hit that limit. `"busy"`: no worker became free in time. `"fault"`: the
   * worker failed or could not start.
   */
  cause: "time" | "memory" | "busy" | "fault";
  /** The cause as a clause that can follow "because", such as "it needed more memory than it may use". */
  failure: string;
}

export type JobOutcome<Value> = { value: Value } | JobFailure;

export const OUT_OF_MEMORY: JobFailure = {
  cause: "memory",
  failure: "it needed more memory than it may use",
};

export function fault(what: string): JobFailure {
  return { cause: "fault", failure: `its worker thread failed (${what.slice(0, 200)})` };
}
