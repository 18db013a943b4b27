// Asks a question about a large result through the real proxy: one call of the tool, and one of
// `read_result`.

import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PROXY } from "../proxy/clients.js";
import type { Question } from "./questions.js";
import type { Source } from "./results.js";

/** Calls a tool, and gives the texts of its result. */
export type Call = (name: string, args?: Record<string, unknown>) => Promise<string[]>;

/** Connects as Codex CLI to the default proxy, in front of the server of the four results. */
export async function connectAsCodex(source: Source): Promise<{ call: Call; close(): Promise<void> }> {
  const client = new Client({ name: "codex-mcp-client", version: "1.0.0" });
  const server = [process.execPath, fileURLToPath(new URL("server.js", import.meta.url)), source];
  const env = process.env as Record<string, string>;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [...PROXY, "--", ...server], env }),
  );
  return {
    call: async (name, args = {}) =>
      (await client.callTool({ name, arguments: args })).content.map((block) =>
        block.type === "text" ? block.text : JSON.stringify(block),
      ),
    close: () => client.close(),
  };
}

export interface Asked {
  first: string;
  second: string;
  /** The characters of both results and of the query, added up. */
  characters: number;
  isRight: boolean;
  /** The fields that the query reads and the first answer doesn't name. */
  unshown: string[];
}

/** Calls the question's tool, and then `read_result` once. */
export async function ask(call: Call, { result, query, answer }: Question): Promise<Asked> {
  const first = (await call(result)).join("\n");
  const args = { id: nextIn(first)?.id, ...query };
  const second = (await call("read_result", args)).join("\n");
  const code = (query.jq ?? "").replace(/"(?:[^"\\]|\\.)*"(?:\)\.\w+)?/g, "");
  const fields = [...code.matchAll(/\.([a-z]\w*)/gi)].map(([, name]) => name as string);
  return {
    first,
    second,
    characters: first.length + JSON.stringify(args).length + second.length,
    isRight: query.jq
      ? isDeepStrictEqual(parsed(second), answer)
      : (answer as string[]).every((text) => second.includes(text)),
    unshown: fields.filter(
      (name) => !new RegExp(`\\b${name}\\b`).test(first.slice(first.indexOf("\n[Cut "))),
    ),
  };
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

/** The arguments that a note gives for reading on. */
export function nextIn(text: string): { id: string; offset: number } | undefined {
  const [, json] = /^\[.* Go on with read_result (\{.*?\})/m.exec(text) ?? [];
  return json ? JSON.parse(json) : undefined;
}
