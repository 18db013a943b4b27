export { forModel } from "./for-model.js";
export type { Part as ModelPart } from "./view.js";
