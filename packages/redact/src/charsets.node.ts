/// <reference types="node" />
import { createRequire } from "node:module";
import type { charsets as atOnce } from "./charsets.js";

const require = createRequire(import.meta.url);

/** Node loads the library on first use. It would add 25 ms and 8 MB to every proxy that redacts, and few results need it. */
export const charsets: typeof atOnce = () => require("@exodus/bytes/encoding.js");
