import { pipeline } from "@toolpipe/core";
import { call, message, open, post, stateless } from "@toolpipe/fixtures/bare-http";
import { eventually, HELLO, isRunning } from "@toolpipe/fixtures/cli";
import { logMessage, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { expect, test } from "vitest";

/** A proxy behind a sign-in that takes the header `x-sub` for a user. */
async function front(servers, options) {
  const proxy = proxyOf(servers, options);
  const { url } = await serving((request, response) => {
    const { "x-sub": sub, authorization: token = "t" } = request.headers;
    return proxy.handle(request, response, {
      authInfo: sub && { token, clientId: "team", scopes: [], extra: { sub } },
    });
  });
  const request = (name, args, headers) => stateless("tools/call", { name, arguments: args }, headers);
  const call = (...parts) => post(url, ...request(...parts));
  const pid = async (headers) =>
    JSON.parse(JSON.parse((await call("about", {}, headers)).text).result.content[0].text).pid;
  return { call, pid, hang: (headers) => void open(url, ...request("hang", {}, headers)).catch(() => {}) };
}

const byName = { pipeline: () => pipeline([], { callerOf: ({ headers }) => headers["x-user"] }) };

test.each([
  ["authInfo, across a new token", {}, (name, turn) => ({ "x-sub": name, authorization: `Bearer ${turn}` })],
  ["the Authorization header", {}, (name) => ({ authorization: `Bearer ${name}` })],
  ["callerOf", byName, (name, turn) => ({ "x-user": name, authorization: `Bearer ${turn}` })],
])("callers who are known by %s each keep a process of their own", async (_, options, headersOf) => {
  const { pid } = await front({ a: rawServer() }, options);
  const [ann, bob, again] = [
    await pid(headersOf("ann", 1)),
    await pid(headersOf("bob", 1)),
    await pid(headersOf("ann", 2)),
  ];
  expect([ann === bob, ann === again, ann === (await pid({}))]).toEqual([false, true, false]);
});

test("a shared server has one process for any number of callers", async () => {
  const { pid, hang } = await front({ a: rawServer({}, { shared: true }) }, { http: { maxSessions: 1 } });
  const first = await pid({ "x-sub": "ann" });
  hang({ "x-sub": "ann" });
  expect([await pid({ "x-sub": "bob" }), await pid({ "x-sub": "cid" })]).toEqual([first, first]);
});

test("a further caller replaces the longest idle one, and is refused if all are busy", async () => {
  const { pid, call, hang } = await front({ a: rawServer() }, { http: { maxSessions: 2 } });
  const [ann, bob] = [await pid({ "x-sub": "ann" }), await pid({ "x-sub": "bob" })];
  await pid({ "x-sub": "cid" });
  await eventually(() => expect([ann, bob].map(isRunning)).toEqual([false, true]));
  for (const name of ["bob", "cid"]) hang({ "x-sub": name });
  await Promise.all(["bob", "cid"].map((name) => pid({ "x-sub": name })));
  expect(await call("about", {}, { "x-sub": "dan" })).toMatchObject({
    status: 503,
    text: expect.stringContaining("http.maxSessions"),
  });
});

test("an idle caller's process ends", async () => {
  const { pid } = await front({ a: rawServer() }, { http: { idleSeconds: 0.2 } });
  const ann = await pid({ "x-sub": "ann" });
  await eventually(() => expect(isRunning(ann)).toBe(false));
});

const TEAM = { authorization: "Bearer the-teams" };

test.each([
  ["two callers that are not known", {}, {}, {}, {}, false],
  ["two holders of the proxy's token", {}, { http: { token: "the-teams" } }, TEAM, TEAM, false],
  ["two users of a shared server", { shared: true }, {}, { "x-sub": "ann" }, { "x-sub": "bob" }, false],
  ["one user of a shared server", { shared: true }, {}, { "x-sub": "ann" }, { "x-sub": "ann" }, true],
  ["two users with their own processes", {}, {}, { "x-sub": "ann" }, { "x-sub": "bob" }, true],
])("a log message during the second call of %s", async (_, server, options, first, second, arrives) => {
  const { call } = await front({ a: rawServer({}, server) }, options);
  const hears = async (headers) =>
    (await call("notify", { messages: [logMessage("paid 900")] }, headers)).text.includes("paid 900");
  expect([await hears(first), await hears(second)]).toEqual([true, arrives]);
});

test("a user's session gets no log message from a shared server that has served another user", async () => {
  const { url } = await serving(proxyOf({ a: rawServer({}, { shared: true }) }).handle);
  const heard = [];
  for (const name of ["ann", "ann", "bob"]) {
    const user = { authorization: `Bearer ${name}` };
    const { session } = await post(url, message("initialize", HELLO), user);
    heard.push(
      (
        await post(url, call("notify", { messages: [logMessage("paid 900")] }), { ...session, ...user })
      ).text.includes("paid 900"),
    );
  }
  expect(heard).toEqual([true, true, false]);
});
