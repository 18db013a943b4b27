// Defines the test suites as Vitest projects. `npm test` runs "default" and "alone", and each of the others
// has a script `test:NAME`. CONTRIBUTING.md says what each suite needs.

import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Tests import the packages by name, so they run the built code that is published. That code is marked as
// external, so that Node loads it, as it does for users, and Vitest doesn't transform it.
const shared = {
  testTimeout: 30_000,
  hookTimeout: 30_000,
  execArgv: ["--expose-gc"],
  server: {
    deps: {
      external: [
        /\/dist\//,
        /\/fixtures\/src\/(?!store-contract|cells|cli|host-files|bare-http|library|logins|faults)/,
      ],
    },
  },
};

/**
 * These files try every combination, or start a process for each case, and would take `npm test` past three
 * minutes.
 */
const SLOW = [
  "tests/{approval,long-runs,matrix,orders,questions,readers,released-docs,secrets,stacked-proxies,stacks,types}.test.ts",
  "packages/agents/src/history/history.test.ts",
  "packages/budget/src/formats/formats.property.test.ts",
  "packages/cli/src/{check/check,config/{from-host,secrets},install/{install,network,rules},login/{login,prompt}}.test.ts",
  "packages/cli/src/{proxy/{plugins,references,slow-calls,store,use},user-settings/settings}.test.ts",
  "packages/references/src/from-store.test.ts",
  "packages/resilience/src/keep-alive.test.ts",
  "packages/proxy/src/{stdio,http/{callers,http},upstream/recovery}.test.ts",
];
/**
 * These files each need a process of their own. `metaForwarder` tracks every caller in its process, and a
 * call that another test file has cancelled would count as an overlapping caller for a minute.
 */
const ALONE = ["packages/meta-forwarder/src/*.test.ts"];
const inOneProcess = {
  ...shared,
  // A new process for each file would load the SDKs fifty times.
  isolate: false,
  // Node reads the extra certificates as it starts, which would slow each of several hundred child processes.
  env: { NODE_EXTRA_CA_CERTS: "" },
};

export default defineConfig({
  test: {
    reporters: "dot",
    globalSetup: "tests/empty-home.js",
    // The tests' OAuth server warns that its settings are only for development.
    onConsoleLog: (line) => !line.startsWith("oidc-provider"),
    // By default Vitest leaves one core idle, which is half of a machine with two.
    maxWorkers: Math.min(availableParallelism(), 8),
    projects: [
      {
        test: {
          ...inOneProcess,
          name: "default",
          include: ["packages/*/src/**/*.test.ts", "tests/*.test.ts"],
          exclude: [...SLOW, ...ALONE],
        },
      },
      { test: { ...inOneProcess, name: "alone", include: ALONE, isolate: true } },
      { test: { ...inOneProcess, name: "slow", include: SLOW } },
      {
        test: {
          ...shared,
          name: "faults",
          env: { NODE_EXTRA_CA_CERTS: "" },
          include: ["tests/faults/*.test.ts"],
          testTimeout: 60_000,
        },
      },
      { test: { ...shared, name: "system", include: ["tests/system/*.test.ts"], testTimeout: 120_000 } },
      {
        test: {
          ...shared,
          name: "s3",
          include: ["packages/store/src/s3.test.ts"],
          globalSetup: "tests/system/seaweedfs.js",
        },
      },
      {
        test: {
          ...shared,
          name: "programs",
          include: ["tests/programs/*.test.ts"],
          testTimeout: 1_200_000,
          // Starting a real host keeps one core busy.
          maxConcurrency: Math.min(availableParallelism(), 4),
        },
      },
      { test: { ...shared, name: "platform", include: ["tests/platform/*.test.ts"], testTimeout: 300_000 } },
      { test: { ...shared, name: "api", include: ["tests/api/*.test.ts"], testTimeout: 120_000 } },
      {
        test: {
          ...shared,
          name: "release",
          include: ["tests/release/*.test.ts"],
          testTimeout: 400_000,
          hookTimeout: 400_000,
        },
      },
      { test: { ...shared, name: "spec", include: ["tests/spec/*.test.ts"] } },
    ],
  },
});
