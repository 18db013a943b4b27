// saxen has no types of its own. These are for the part of it that is used here.
declare module "saxen" {
  export class Parser {
    on(
      event: "openTag" | "closeTag" | "text" | "cdata" | "error",
      listener: (nameOrText: string) => void,
    ): this;
    parse(xml: string): void;
  }
}
