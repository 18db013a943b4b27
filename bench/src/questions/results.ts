// The four large results that the questions are about: recorded ones if they are available, and otherwise
// generated ones of the same shapes and sizes.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Results {
  /** Repositories, from GitHub's API. */
  repos: string;
  /** A git tree, from GitHub's API. */
  tree: string;
  /** Projects, from Jira's API. */
  projects: string;
  log: string;
}

export type Source = "recorded" | "made-up";

const FOLDER =
  process.env.RECORDED_RESULTS ?? fileURLToPath(new URL("../../../../shared/real", import.meta.url));
const FILES = {
  repos: "github-repos.json",
  tree: "github-tree.json",
  projects: "jira-projects.json",
  log: "pod.log",
};

export const hasRecorded = Object.values(FILES).every((file) => existsSync(join(FOLDER, file)));

export const PLANTED = {
  error: "2025-06-20T10:59:05.500Z [ERROR] order-service - Connection pool exhausted after 30s",
  rare: "2025-06-20T11:10:00.000Z [INFO] auth-service - Rotating the signing certificate",
};

/** The log gets two more lines, far from both of its ends. */
export function resultsFrom(source: Source): Results {
  const read = (name: keyof Results): string => readFileSync(join(FOLDER, FILES[name]), "utf8");
  const results =
    source === "recorded"
      ? { repos: read("repos"), tree: read("tree"), projects: read("projects"), log: read("log") }
      : madeUp();
  const lines = results.log.split("\n").toSpliced(6100, 0, PLANTED.rare).toSpliced(4020, 0, PLANTED.error);
  return { ...results, log: lines.join("\n") };
}

/** Generates the four results. They are the same on every run. */
function madeUp(): Results {
  let state = 1;
  const below = (limit: number): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const pick = <Each>(...choices: Each[]): Each => choices[below(choices.length)] as Each;
  const many = <Each>(length: number, make: (index: number) => Each): Each[] =>
    Array.from({ length }, (_, index) => make(index));
  const word = (length: number, letters = "abcdefghijklmnopqrstuvwxyz0123456789"): string =>
    many(length, () => pick(...letters)).join("");
  const sha = (): string => word(40, "0123456789abcdef");
  const links = (count: number, base: string): object =>
    Object.fromEntries(
      many(count, (index) => [
        `${LINKS[index % LINKS.length]}_${"abcde"[Math.floor(index / LINKS.length)]}_url`,
        `https://api.example.com/${base}/${LINKS[index % LINKS.length]}{/number}`,
      ]),
    );

  const repos = many(100, (index) => {
    const name = `${pick("oven", "mixer", "proofer", "slicer")}-${word(6)}-plugin`;
    return {
      id: 100_000_000 + index * 7919,
      name,
      owner: { login: "bakery", id: 107, ...links(12, "users/bakery") },
      description: pick(null, `Drives the ${name} from a build`),
      fork: pick(true, false),
      ...links(44, `repos/bakery/${name}`),
      created_at: new Date(Date.UTC(2017, 7, 24 + index * 2)).toISOString(),
      size: below(70_000),
      stargazers_count: below(40) ** 2 + index,
      language: pick("Java", "Java", "Java", "Java", "Groovy", "Kotlin", "Shell", null),
      archived: below(30) === 0,
      open_issues_count: pick(0, 0, 0, below(30)),
      license: pick(null, { spdx_id: "MIT" }, { spdx_id: "MIT" }, { spdx_id: "Apache-2.0" }),
      default_branch: pick("main", "main", "main", "dev"),
    };
  });
  const tree = many(2179, (index) => {
    const [isFile, hash] = [below(5) > 0, sha()];
    const path = `${pick("src/main", "src/test", "src/test", "docs")}/${word(30)}/${word(40)}${isFile ? pick(".java", ".json", ".json") : ""}`;
    const mode = !isFile ? "040000" : index % 1000 === 999 ? "100755" : "100644";
    return {
      path,
      mode,
      type: isFile ? "blob" : "tree",
      sha: hash,
      ...(isFile && { size: below(1500) ** 2 }),
      url: `https://api.example.com/repos/bakery/oven/git/blobs/${hash}`,
    };
  });
  const projects = many(567, (index) => {
    const [id, category] = [
      String(10_000 + index * 31),
      pick("Retired", "Incubator", `Group ${below(120)}`, `Group ${below(120)}`, undefined),
    ];
    const avatars = [48, 24, 16, 32].map((side) => [
      `${side}x${side}`,
      `https://issues.example.com/secure/projectavatar?size=${side}&pid=${id}&avatarId=10011`,
    ]);
    return {
      self: `https://issues.example.com/rest/api/2/project/${id}`,
      id,
      key: word(6).toUpperCase(),
      name: `Project ${word(9)}`,
      avatarUrls: Object.fromEntries(avatars),
      projectCategory: category && { name: category, description: `${category} and what belongs to it` },
    };
  });
  const log = many(8014, (index) => {
    const [user, address] = [`User: user_${1000 + below(100)}`, `IP: 192.168.${below(20)}.7`];
    const event =
      below(4) > 0
        ? `Auth event: login_${pick("success", "failed", "attempt")} - ${user} - ${address}`
        : `${pick("GET", "PUT", "POST", "DELETE")} /api/v1/auth/login - Status: ${pick(200, 201)} - Response time: ${below(2000)}ms - ${address} - ${user}`;
    const time = new Date(Date.UTC(2025, 5, 20, 10, 38) + index * 310).toISOString();
    return `${time} [${pick("INFO", "INFO", "INFO", "DEBUG", "TRACE")}] ${pick("auth", "order", "user", "payment")}-service - ${event} - RequestID: ${word(11)}\n`;
  });
  const indented = (value: unknown): string => JSON.stringify(value, undefined, 2);
  return {
    repos: indented(repos),
    tree: indented({ sha: sha(), tree, truncated: false }),
    projects: indented(projects),
    log: log.join(""),
  };
}

const LINKS = ["forks", "keys", "teams", "hooks", "events", "branches", "tags", "blobs", "trees", "commits"];
