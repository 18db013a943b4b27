import { testPrograms } from "./programs-in-docs.js";

testPrograms("released-docs", ["fixtures/released/programs.md"]);
