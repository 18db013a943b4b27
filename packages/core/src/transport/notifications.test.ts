import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/server";
import { pipeline, when } from "@toolpipe/core";
import { CELLS, connectIn } from "@toolpipe/fixtures/cells";
import { callTool } from "@toolpipe/fixtures/connect";
import { gate, settle } from "@toolpipe/fixtures/helpers";
import { scriptedClient, scriptedServer } from "@toolpipe/fixtures/scripted";
import { expect, test, vi } from "vitest";

const withMessage = (notification, message) => ({
  ...notification,
  params: { ...notification.params, message },
});
const log = (data) => ({ method: "notifications/message", params: { level: "info", data } });

test.each(CELLS)(
  "$title, progress passes the hooks from the inside out, each told its own call",
  async (cell) => {
    const sign = (name) => ({
      name,
      notify: (each, { call }) => withMessage(each, `${each.params.message ?? ""} ${name}:${call.name}`),
    });
    const rename = { name: "rename", callTool: (call, next) => next({ ...call, name: "work" }) };
    const heard = gate();
    const client = await connectIn(cell, pipeline([sign("outer"), rename, sign("inner")]), {
      work: (_args, { progress }) => progress(1).then(() => heard.then(() => ({ content: [] }))),
    });
    await callTool(client, { name: "alias" }, { onprogress: ({ message }) => heard.open(message) });
    expect(await heard).toBe(" inner:work outer:alias");
  },
);

/** A caller with no SDK, so that the order of messages shows. */
async function wired(stages, answers, options) {
  const server = scriptedServer(answers);
  const transport = pipeline(stages, options).wrapTransport(server.transport);
  const heard = [];
  transport.onmessage = (message) => heard.push(message);
  const ask = (id, method, params) => transport.send({ jsonrpc: "2.0", id, method, params });
  await ask(0, "initialize", {});
  await settle();
  heard.length = 0;
  return { server, heard, ask };
}

test("a hook that takes its time keeps a call's messages in order and before its answer, and holds up no other call", async () => {
  const hold = gate();
  const slow = {
    name: "slow",
    notify: (each) => (each.params.progress === 1 ? hold.then(() => each) : each),
  };
  const { server, heard, ask } = await wired([slow], {
    async "tools/call"({ _meta }) {
      for (const progress of _meta ? [1, 2] : [])
        await server.send({ method: "notifications/progress", params: { ..._meta, progress } });
      return { content: [] };
    },
  });
  await ask("held", "tools/call", { name: "a", _meta: { progressToken: "p" } });
  await ask("other", "tools/call", { name: "a" });
  await sleep(5);
  hold.open();
  await settle();
  expect(heard.map(({ id, params }) => id ?? params.progress)).toEqual(["other", 1, 2, "held"]);
});

test.each([
  ["returns nothing", () => {}, ["a"], 0],
  ["returns null", () => null, [], 0],
  ["throws", () => JSON.parse("{"), [], 1],
  ["rejects", () => Promise.reject(new Error("no")), [], 1],
  ["returns a string", () => "a", [], 1],
])("a log message whose hook %s", async (_, notify, expected, errors) => {
  const onError = vi.fn();
  const { server, heard } = await wired([{ name: "hook", notify }], {}, { onError });
  await server.send(log("a"));
  await server.send({ method: "notifications/tools/list_changed" });
  await settle();
  expect(heard.filter(({ params }) => params).map(({ params }) => params.data)).toEqual(expected);
  expect(heard.length - expected.length).toBe(1);
  expect(onError).toHaveBeenCalledTimes(errors);
});

test("under when, a hook sees its own tools' progress, and messages that name no call", async () => {
  const seen = [];
  const stage = when("a", {
    name: "hook",
    notify: ({ params }) => void seen.push(params.progressToken ?? params.data),
  });
  const { server, heard, ask } = await wired([stage], { "tools/call"() {} });
  for (const name of ["a", "b"]) {
    await ask(name, "tools/call", { name, _meta: { progressToken: name } });
    await server.send({ method: "notifications/progress", params: { progressToken: name, progress: 1 } });
  }
  await server.send(log("anyone's"));
  expect(seen).toEqual(["a", "anyone's"]);
  expect(heard).toHaveLength(3);
});

test("conceal is given the status messages and errors of tasks, wherever they stand", async () => {
  const task = { taskId: "hush-1", status: "working", statusMessage: "hush" };
  const stage = {
    name: "hide",
    result: (result) => result,
    conceal: (value) => (value === "hush" ? "*" : value),
  };
  const { server, heard, ask } = await wired([stage], {
    "tools/call": () => ({ task }),
    "tasks/get": () => ({ ...task, error: { code: 1, message: "hush" } }),
    "tasks/list": () => ({ tasks: [task] }),
    "tasks/result": (_params, { id }) =>
      void server.send({ id, error: { code: 1, message: "hush", data: "hush" } }),
  });
  for (const method of ["tools/call", "tasks/get", "tasks/list", "tasks/result"])
    await ask(method, method, { name: "a" });
  await server.send({ method: "notifications/tasks/status", params: task });
  await settle();
  const json = JSON.stringify(heard);
  expect([json.match(/"hush"/g), json.match(/"\*"/g).length, json.match(/hush-1/g).length]).toEqual([
    null,
    7,
    4,
  ]);
});

test("a hook that asks for its tool gets it, though the call's answer is waiting for the hook", async () => {
  const stage = {
    name: "hook",
    notify: async (each, context) => withMessage(each, (await context.tool()).title),
  };
  const { server, heard, ask } = await wired([stage], {
    "tools/list": () => ({ tools: [{ name: "a", title: "Found" }] }),
    "tools/call": ({ _meta }) =>
      server.send({ method: "notifications/progress", params: _meta }).then(() => ({})),
  });
  await ask(1, "tools/call", { name: "a", _meta: { progressToken: 1 } });
  await settle();
  expect(heard.map(({ id, params }) => id ?? params.message)).toEqual(["Found", 1]);
});

test("a server's log passes the hooks before any request has come, and a client's log doesn't turn the pipeline round", async () => {
  const stage = {
    name: "hook",
    notify: () => log("changed"),
    callTool: () => ({ content: [], staged: true }),
  };
  const connected = async () => {
    const server = new Server({ name: "s", version: "1" }, { capabilities: { logging: {} } });
    return { server, client: await scriptedClient(pipeline([stage]).attach(server)) };
  };
  const [early, turned] = [await connected(), await connected()];
  await early.server.notification(log("early"));
  await turned.client.send(log("first"));
  for (const { client } of [early, turned])
    await client.send({ id: 1, method: "tools/call", params: { name: "a" } });
  await settle();
  const told = ({ client }) => client.received.map(({ params, result }) => params?.data ?? result.staged);
  expect([told(early), told(turned)]).toEqual([["changed", true], [true]]);
});
