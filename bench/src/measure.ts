// Times a task against its baseline.

export type Task = () => unknown;

/** One line of the report: a cost against that of its baseline. */
export interface Row {
  name: string;
  /** In microseconds, unless `unit` says otherwise. */
  cost: number;
  baseline: number;
  ratio: number;
  target?: number;
  unit?: string;
}

const WARM_UP_MS = 1500;
const ROUNDS = 21;
const ROUND_MS = 40;

/** Microseconds a call, over `count` calls in a row. */
export async function time(task: Task, count: number): Promise<number> {
  const start = performance.now();
  for (let index = 0; index < count; index++) await task();
  return ((performance.now() - start) * 1000) / count;
}

/** Warms a task up, and finds how many calls fill a round. */
async function calibrate(task: Task): Promise<number> {
  let count = 1;
  for (const end = performance.now() + WARM_UP_MS; performance.now() < end; ) {
    count = Math.ceil(Math.min(count * 4, (ROUND_MS * 1000) / (await time(task, count))));
  }
  return count;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** The median cost of one task, for a comparison that needs a process to itself. */
export async function cost(task: Task): Promise<number> {
  const count = await calibrate(task);
  const costs: number[] = [];
  for (let round = 0; round < ROUNDS; round++) costs.push(await time(task, count));
  return median(costs);
}

/** Times two tasks in alternating rounds, so that both meet the same machine. The ratio is the rounds' median. */
export async function compare(name: string, task: Task, baseline: Task, target?: number): Promise<Row> {
  const [taskCount, baselineCount] = [await calibrate(task), await calibrate(baseline)];
  return {
    name,
    target,
    ...(await alternate(
      () => time(task, taskCount),
      () => time(baseline, baselineCount),
    )),
  };
}

/** The medians of two timings that take turns, and of their ratios. */
export async function alternate(
  timeTask: () => Promise<number>,
  timeBaseline: () => Promise<number>,
  count = ROUNDS,
): Promise<Pick<Row, "cost" | "baseline" | "ratio">> {
  const rounds: [number, number][] = [];
  while (rounds.length < count) rounds.push([await timeTask(), await timeBaseline()]);
  return {
    cost: median(rounds.map(([cost]) => cost)),
    baseline: median(rounds.map(([, cost]) => cost)),
    ratio: median(rounds.map(([cost, baseline]) => cost / baseline)),
  };
}
