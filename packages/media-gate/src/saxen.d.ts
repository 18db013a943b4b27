// The XML parser saxen ships no types. These declare the part of it that this package uses.
declare module "saxen" {
  export class Parser {
    on(
      event: "openTag" | "closeTag" | "text" | "cdata" | "error",
      listener: (nameOrText: string) => void,
    ): this;
    parse(xml: string): void;
  }
}
