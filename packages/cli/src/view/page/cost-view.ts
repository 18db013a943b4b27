// Renders the page's summary: the totals of all recorded calls, and a sortable table by server and tool, with
// bars for sizes.
import { durationInWords, sizeInWords } from "../../record/words.js";
import { type CallCosts, costsOf } from "./cost.js";
import type { CallSummary } from "./data.js";
import { button, type DomChild, element, formatCount } from "./dom.js";

interface CostColumn {
  title: string;
  figure(cost: CallCosts): number;
  inWords(figure: number): string;
  /** Set for a column of sizes, which has bars. */
  side?: "sent" | "got";
}

const MODEL_GOT: CostColumn = {
  title: "Model got",
  figure: ({ got }) => got.text,
  inWords: sizeInWords,
  side: "got",
};

const COLUMNS: CostColumn[] = [
  { title: "Calls", figure: ({ calls }) => calls, inWords: formatCount },
  { title: "Reads", figure: ({ reads }) => reads, inWords: formatCount },
  { title: "Errors", figure: ({ errors }) => errors, inWords: formatCount },
  { title: "Time", figure: ({ ms }) => ms, inWords: durationInWords },
  { title: "Server sent", figure: ({ sent }) => sent.text, inWords: sizeInWords, side: "sent" },
  MODEL_GOT,
];

const METHOD =
  "A later read counts for the tool that gave the result. In the table, each column's bars are drawn against its largest. " +
  "Sizes are bytes of text and JSON, and media are images, audio and files. A script's results count as sent only. " +
  "For a client with no profile, the model is taken to have got all that the host was given.";

/** Renders the summary. `onPick` is called with the server or tool whose calls the user wants listed. */
export function costView(calls: CallSummary[], onPick: (cost: CallCosts) => void): HTMLElement {
  const { total, servers } = costsOf(calls);
  const tools = servers.flatMap((server) => [...server.tools.values()]);
  const largest = (side: "sent" | "got"): number =>
    tools.reduce((most, tool) => Math.max(most, tool[side].text), 0);
  const scales = { sent: largest("sent"), got: largest("got") };

  function row(cost: CallCosts, kind: "server" | "of-tool"): HTMLElement {
    const name = Object.assign(
      element(
        "th",
        "",
        button(cost.name, () => onPick(cost)),
      ),
      { scope: "row" },
    );
    const cells = COLUMNS.map(({ title, figure, inWords, side }) => {
      const media = side ? cost[side].media : 0;
      const cell = element(
        "td",
        classOf(side),
        inWords(figure(cost)),
        media > 0 && element("span", "faint", ` + ${sizeInWords(media)} media`),
        side && kind === "of-tool" && bars(cost, side, scales[side]),
      );
      cell.dataset.title = title;
      return cell;
    });
    return element("tr", kind, name, ...cells);
  }

  const body = element("tbody", "");
  const heads = COLUMNS.map((column) =>
    element(
      "th",
      classOf(column.side),
      button(column.title, () => sortBy(column)),
    ),
  );
  function sortBy(column: CostColumn): void {
    const sorted = <Each extends CallCosts>(costs: Iterable<Each>): Each[] =>
      [...costs].sort((a, b) => column.figure(b) - column.figure(a));
    for (const [index, head] of heads.entries())
      head.ariaSort = COLUMNS[index] === column ? "descending" : null;
    body.replaceChildren();
    for (const server of sorted(servers)) {
      body.append(row(server, "server"));
      for (const tool of sorted(server.tools.values())) body.append(row(tool, "of-tool"));
    }
  }
  sortBy(MODEL_GOT);

  const most = Math.max(total.sent.text, total.got.text);
  const totals = [
    element("span", "", `Servers sent ${sizeInWords(total.sent.text)} of text`),
    bars(total, "sent", most),
    element("span", "", `The model got ${sizeInWords(total.got.text)}`),
    bars(total, "got", most),
    total.gotByReads > 0 &&
      element(
        "span",
        "faint",
        element("span", "bar by-reads legend"),
        ` ${sizeInWords(total.gotByReads)} of it by later reads`,
      ),
  ];
  return element(
    "section",
    "cost",
    element("h2", "", "Summary"),
    element("div", "totals", ...totals),
    element(
      "table",
      "",
      element("thead", "", element("tr", "", element("th", "", "Server and tool"), ...heads)),
      body,
    ),
    element("p", "faint", METHOD),
  );
}

const classOf = (side: CostColumn["side"]): string => (side ? "figure charted" : "figure");

/** Renders the bar for one size. `scale` is the number of bytes that fills the whole track. */
function bars({ sent, got, gotByReads }: CallCosts, side: "sent" | "got", scale: number): HTMLElement {
  function bar(kind: string, bytes: number): DomChild {
    const made = element("span", `bar ${kind}`);
    made.style.width = `${(bytes / scale) * 100}%`;
    return bytes > 0 && made;
  }
  return side === "sent"
    ? element("div", "track", bar("from-server", sent.text))
    : element("div", "track", bar("to-model", got.text - gotByReads), bar("by-reads", gotByReads));
}
