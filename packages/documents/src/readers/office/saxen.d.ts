// saxen has no types of its own. These are for the part of it that is used here.
declare module "saxen" {
  export class Parser {
    on(event: "openTag", listener: (name: string, attributes: () => Record<string, string>) => void): this;
    on(event: "closeTag" | "text" | "cdata", listener: (nameOrText: string) => void): this;
    parse(xml: string): void;
  }
}
