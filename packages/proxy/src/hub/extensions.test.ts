import { greeted, proxyOf, rawServer } from "@toolpipe/fixtures/library";
import { expect, test } from "vitest";

const withExtensions = (from, events) =>
  rawServer({
    "skills/list": { skills: [{ uri: `skill://${from}/SKILL.md` }] },
    "skills/get": { from },
    "events/list": { events: events.map((name) => ({ name })) },
    "events/poll": { from },
  });
const hub = () =>
  greeted(
    proxyOf({
      rye: withExtensions("rye", ["done"]),
      plain: rawServer(),
      spelt: withExtensions("spelt", ["done", "sold"]),
    }),
  );

test("an extension's list has every server's entries, and a name that is taken gets its server's prefix", async () => {
  const host = await hub();
  expect((await host.ask("skills/list")).result).toEqual({
    skills: [{ uri: "skill://rye/SKILL.md" }, { uri: "skill://spelt/SKILL.md" }],
  });
  expect((await host.ask("events/list")).result.events.map(({ name }) => name)).toEqual([
    "done",
    "spelt__done",
    "sold",
  ]);
  expect((await host.ask("acme/list")).error.code).toBe(-32601);
});

test.each([
  ["skills/get", { uri: "skill://spelt/SKILL.md" }, "spelt", { uri: "skill://spelt/SKILL.md" }],
  ["events/poll", { name: "done", cursor: "c" }, "rye", { name: "done", cursor: "c" }],
  ["events/poll", { name: "spelt__done" }, "spelt", { name: "done" }],
  ["events/poll", { name: "sold" }, "spelt", { name: "sold" }],
])("%s %j goes to the entry's server, also before any listing", async (method, params, from, asked) => {
  expect((await (await hub()).ask(method, params)).result).toEqual({ from, asked });
});

test("the list of an extension that one server has passes as it is", async () => {
  const host = await greeted(
    proxyOf({ a: rawServer(), b: rawServer({ "acme/list": { things: [1], total: 1 } }) }),
  );
  expect((await host.ask("acme/list", {})).result).toEqual({ things: [1], total: 1, asked: {} });
});
