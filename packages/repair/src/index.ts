export { type RepairOptions, repair } from "./repair.js";
