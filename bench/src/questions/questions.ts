// Questions on the four results, each with its query and with its answer, which plain JavaScript works out.
import { PLANTED, type Results } from "./results.js";

export interface Question {
  result: keyof Results;
  kind: "look up" | "count" | "filter" | "group" | "the last lines" | "a planted line";
  /** The arguments of `read_result`. */
  query: { jq?: string; grep?: string; context?: number; lines?: string; search?: string };
  /**
   * The expected answer. For a jq query it is the output's value, and for other queries the texts that the
   * output must contain.
   */
  answer: unknown;
  /** How far a reader of pages has to go: to this text, to the end, or straight to the last page. */
  needs: { text: string } | "all" | "the end";
}

interface Repo {
  id: number;
  name: string;
  fork: boolean;
  archived: boolean;
  language: string | null;
  stargazers_count: number;
  open_issues_count: number;
  created_at: string;
  default_branch: string;
  license: { spdx_id: string } | null;
}

interface Entry {
  path: string;
  mode: string;
  type: string;
  sha: string;
  size?: number;
}

interface Project {
  id: string;
  key: string;
  name: string;
  projectCategory?: { name: string };
}

function counts(values: unknown[]): Record<string, number> {
  const counted: Record<string, number> = {};
  for (const value of values) counted[String(value)] = (counted[String(value)] ?? 0) + 1;
  return counted;
}

const COUNTS = "group_by(.) | map({(.[0] | tostring): length}) | add";
const quoted = JSON.stringify;

export function questionsOn(results: Results): Question[] {
  return [
    ...onRepos(JSON.parse(results.repos)),
    ...onTree(JSON.parse(results.tree).tree),
    ...onProjects(JSON.parse(results.projects)),
    ...onLog(results.log),
  ];
}

function asker(result: keyof Results) {
  return (
    kind: Question["kind"],
    query: string | Question["query"],
    answer: unknown,
    text?: string,
  ): Question => ({
    result,
    kind,
    query: typeof query === "string" ? { jq: query } : query,
    answer,
    needs: text !== undefined ? { text } : kind === "the last lines" ? "the end" : "all",
  });
}

function onRepos(repos: Repo[]): Question[] {
  const ask = asker("repos");
  const [first, middle, late] = [repos[0], repos[41], repos[88]] as [Repo, Repo, Repo];
  const names = (some: Repo[]): string[] => some.map(({ name }) => name);
  const stars = repos.map(({ stargazers_count }) => stargazers_count);
  return [
    ask("look up", `.[] | select(.name == ${quoted(first.name)}) | .id`, first.id, first.name),
    ask(
      "look up",
      `.[] | select(.name == ${quoted(late.name)}) | [.stargazers_count, .default_branch]`,
      [late.stargazers_count, late.default_branch],
      late.name,
    ),
    ask("look up", `.[] | select(.id == ${middle.id}) | .name`, middle.name, middle.name),
    ask(
      "count",
      "map(select(.fork and .open_issues_count > 0)) | length",
      repos.filter((repo) => repo.fork && repo.open_issues_count > 0).length,
    ),
    ask("count", "map(.stargazers_count) | [add, max]", [stars.reduce((a, b) => a + b), Math.max(...stars)]),
    ask("filter", "map(select(.archived) | .name)", names(repos.filter(({ archived }) => archived))),
    ask(
      "filter",
      'map(select(.license == null and .created_at >= "2018") | .name)',
      names(repos.filter((repo) => !repo.license && repo.created_at >= "2018")),
    ),
    ask("group", `map(.language) | ${COUNTS}`, counts(repos.map(({ language }) => language))),
    ask(
      "group",
      `map(select(.fork) | .license.spdx_id) | ${COUNTS}`,
      counts(repos.filter(({ fork }) => fork).map(({ license }) => license?.spdx_id ?? null)),
    ),
  ];
}

function onTree(tree: Entry[]): Question[] {
  const ask = asker("tree");
  const files = tree.filter(({ type }) => type === "blob");
  const [early, late] = [files[300], files[1500]] as [Entry, Entry];
  const sizes = files.map(({ size = 0 }) => size);
  return [
    ask("look up", `.tree[] | select(.path == ${quoted(late.path)}) | .sha`, late.sha, late.path),
    ask(
      "look up",
      { search: `${early.path}"` },
      [`.tree[${tree.indexOf(early)}].path`, early.sha],
      early.path,
    ),
    ask("look up", ".truncated", false, '"truncated"'),
    ask(
      "count",
      '[.tree[] | select(.path | endswith(".java"))] | length',
      tree.filter(({ path }) => path.endsWith(".java")).length,
    ),
    ask(
      "count",
      "[.tree[].size] | add",
      sizes.reduce((a, b) => a + b),
    ),
    ask(
      "filter",
      '[.tree[] | select(.mode == "100755") | .path]',
      tree.filter(({ mode }) => mode === "100755").map(({ path }) => path),
    ),
    ask("filter", ".tree | map(.size | numbers) | sort | .[-5:]", sizes.toSorted((a, b) => a - b).slice(-5)),
    ask(
      "group",
      `[.tree[] | select(.type == "blob") | .path | split("/")[0]] | ${COUNTS}`,
      counts(files.map(({ path }) => path.split("/")[0])),
    ),
    ask(
      "the last lines",
      ".tree[-2:] | map(.path)",
      tree.slice(-2).map(({ path }) => path),
    ),
  ];
}

function onProjects(projects: Project[]): Question[] {
  const ask = asker("projects");
  const [early, late] = [projects[120], projects[530]] as [Project, Project];
  const inCategory = (name?: string): Project[] =>
    projects.filter(({ projectCategory }) => projectCategory?.name === name);
  const sizes = Object.values(counts(projects.flatMap(({ projectCategory }) => projectCategory?.name ?? [])));
  return [
    ask("look up", `.[] | select(.key == ${quoted(late.key)}) | .name`, late.name, quoted(late.key)),
    ask("look up", `.[] | select(.id == ${quoted(early.id)}) | .key`, early.key, quoted(early.key)),
    ask("count", "map(select(.projectCategory == null)) | length", inCategory(undefined).length),
    ask("count", "map(.projectCategory.name | strings) | unique | length", sizes.length),
    ask(
      "filter",
      'map(select(.projectCategory.name == "Retired") | .key)',
      inCategory("Retired").map(({ key }) => key),
    ),
    ask(
      "filter",
      'map(.key | select(startswith("Z")))',
      projects.map(({ key }) => key).filter((key) => key.startsWith("Z")),
    ),
    ask(
      "group",
      "map(.projectCategory.name | strings) | group_by(.) | map(length) | sort | .[-3:]",
      sizes.toSorted((a, b) => a - b).slice(-3),
    ),
    ask(
      "group",
      `map(select(.projectCategory.name == "Incubator") | .key[:1]) | ${COUNTS}`,
      counts(inCategory("Incubator").map(({ key }) => key[0])),
    ),
  ];
}

function onLog(log: string): Question[] {
  const ask = asker("log");
  const lines = log.trimEnd().split("\n");
  const having = (...parts: string[]): string[] =>
    lines.filter((line) => parts.every((part) => line.includes(part)));
  const total = (some: string[]): string[] => [`[${some.length} of ${lines.length} lines match`];
  const [line = "", error] = [lines[7000], lines.indexOf(PLANTED.error)];
  const request = line.slice(line.lastIndexOf(" ") + 1);
  const failed = having("login_failed");
  const ofUser = having("user_1042", "login_failed", "order-service");
  return [
    ask("look up", { grep: `RequestID: ${request}` }, [`7001: ${line}`], request),
    ask("look up", { lines: "2500-2502" }, lines.slice(2499, 2502), lines[2501]),
    ask("count", { grep: "login_failed" }, total(failed)),
    ask("count", { grep: "DELETE .* Status: 201" }, total(having("DELETE ", "Status: 201"))),
    ask("filter", { grep: "order-service.*login_failed.*user_1042" }, [...ofUser, ...total(ofUser)]),
    ask(
      "group",
      `map(select(contains("login_failed")) | split(" ")[2]) | ${COUNTS}`,
      counts(failed.map((each) => each.split(" ")[2])),
    ),
    ask(
      "group",
      `map(select(contains("login_failed")) | capture("User: (?<user>\\\\S+)").user) | ${COUNTS}`,
      counts(failed.map((each) => each.split("User: ")[1]?.split(" ")[0])),
    ),
    ask("the last lines", { lines: "-20" }, lines.slice(-20)),
    ask("a planted line", { grep: "ERROR", context: 2 }, lines.slice(error - 2, error + 3), PLANTED.error),
    ask(
      "a planted line",
      { search: "signing certificate" },
      [`line ${lines.indexOf(PLANTED.rare) + 1}: ${PLANTED.rare}`],
      PLANTED.rare,
    ),
  ];
}
