import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { InMemoryTaskStore as TaskStoreV1 } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import {
  CallToolResultSchema,
  CreateMessageRequestSchema,
  CreateTaskResultSchema,
  ResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { mapContent, pipeline, when } from "@toolpipe/core";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { describe, expect, onTestFinished, test } from "vitest";

const DONE = { content: [text("baked")] };
const INFO = { name: "s", version: "1" };

/** Signs the result with the call that each stage received; the one between them renames the tool. */
function signing() {
  const sign = mapContent("sign", (block, { call }) => text(`${block.text} ${call.name}`));
  const rename = {
    name: "rename",
    callTool: (call, next) => next({ name: "bake", arguments: call.arguments, task: call.task }),
  };
  return pipeline([when("order", sign), rename, sign]);
}

describe.each(["onServer", "onClient"])("%s", (position) => {
  test.each(["memory", "http"])(
    "a 2025 task's result goes through the stages each time, over %s",
    async (transport) => {
      const taskStore = new TaskStoreV1();
      onTestFinished(() => taskStore.cleanup());
      const factory = () => {
        const server = new McpServerV1(INFO, {
          capabilities: { tasks: { requests: { tools: { call: {} } } } },
          taskStore,
        });
        server.experimental.tasks.registerToolTask(
          "bake",
          { execution: { taskSupport: "required" } },
          {
            async createTask(extra) {
              const task = await extra.taskStore.createTask({ ttl: 60_000 });
              await extra.taskStore.storeTaskResult(task.taskId, "completed", DONE);
              return { task };
            },
            getTask: (extra) => extra.taskStore.getTask(extra.taskId),
            getTaskResult: (extra) => extra.taskStore.getTaskResult(extra.taskId),
          },
        );
        return server;
      };
      const client = await connect({ sdk: "v1", transport }, factory, { [position]: signing() });
      onTestFinished(() => client.close());

      const { task } = await client.request(
        { method: "tools/call", params: { name: "order", task: {} } },
        CreateTaskResultSchema,
      );
      expect(await client.experimental.tasks.getTask(task.taskId)).toMatchObject({ status: "completed" });
      for (const _ of [1, 2]) {
        expect(await client.experimental.tasks.getTaskResult(task.taskId, CallToolResultSchema)).toEqual({
          content: [text("baked bake order")],
          _meta: { "io.modelcontextprotocol/related-task": { taskId: task.taskId } },
        });
      }
    },
  );

  test.each(["memory", "createMcpHandler"])(
    "a 2026 task's result goes through the stages each time, over %s",
    async (transport) => {
      const store = new InMemoryTaskStore();
      onTestFinished(() => store.close());
      const factory = () => {
        const tasks = new TasksExtension(store);
        const server = new McpServer(INFO, { extensions: [tasks] });
        server.registerTool("bake", {}, (context) => tasks.create(context));
        return server;
      };
      const cell = { sdk: "v2", era: 2026, transport };
      const tasks = new TasksClientExtension();
      const client = await connect(cell, factory, {
        [position]: signing(),
        client: makeClient(cell, { extensions: [tasks] }),
      });
      onTestFinished(() => client.close());

      const { task } = await tasks.callTool({ name: "order" });
      expect(await tasks.get(task.taskId)).toMatchObject({ status: "working" });
      await store.handle(task.taskId).complete(DONE);
      for (const _ of [1, 2]) {
        expect((await tasks.get(task.taskId)).result).toEqual({
          resultType: "complete",
          content: [text("baked bake order")],
        });
      }
    },
  );

  test("the result of a task that the server gave the client is no tool result, and passes untouched", async () => {
    const cell = { sdk: "v1", api: "Server" };
    const taskStore = new TaskStoreV1();
    onTestFinished(() => taskStore.cleanup());
    const client = makeClient(cell, {
      capabilities: { sampling: {}, tasks: { requests: { sampling: { createMessage: {} } } } },
      taskStore,
    });
    const sample = { role: "assistant", model: "stand-in", content: [text("sampled")] };
    client.setRequestHandler(CreateMessageRequestSchema, async (_, extra) => {
      const task = await extra.taskStore.createTask({});
      await extra.taskStore.storeTaskResult(task.taskId, "completed", sample);
      return { task };
    });
    const server = makeServer(cell, {});
    await connect(cell, () => server, { [position]: signing(), client });

    const params = { messages: [], maxTokens: 1, task: {} };
    const { task } = await server.request(
      { method: "sampling/createMessage", params },
      CreateTaskResultSchema,
    );
    expect(
      await server.request({ method: "tasks/result", params: { taskId: task.taskId } }, ResultSchema),
    ).toMatchObject(sample);
  });
});
