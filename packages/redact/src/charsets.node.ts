/// <reference types="node" />
import { createRequire } from "node:module";
import type { charsets as atOnce } from "./charsets.js";

const require = createRequire(import.meta.url);

/**
 * Node's version of `charsets.ts`, selected by `#charsets` in package.json. It loads the library that decodes
 * character sets on first use. Loading it at start-up would add 25 ms and 8 MB to every proxy that redacts,
 * and few results need it.
 */
export const charsets: typeof atOnce = () => require("@exodus/bytes/encoding.js");
