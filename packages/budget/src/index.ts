export { budget } from "./budget.js";
export type { BudgetOptions } from "./options.js";
