// The keyboard shortcuts of the page of `toolpipe view`. The list of calls handles its own arrow and paging
// keys.
import { byId } from "./dom.js";

interface KeyCommands {
  move(step: number): void;
  stepMatch(step: 1 | -1): void;
  showSummary(): void;
}

export function listenToKeys({ move, stepMatch, showSummary }: KeyCommands): void {
  const focus = (id: string) => (): void => byId(id).focus();
  const [toList, toCall] = [focus("calls"), focus("call")];
  const typeIn = (id: string) => (): void => {
    byId(id).focus();
    byId<HTMLInputElement>(id).select();
  };
  // The focus moves to the call, so that the scrolling keys scroll the call and not the list.
  const moveBy = (step: number) => (): void => {
    move(step);
    toCall();
  };
  function toModel(): void {
    const got = document.querySelector<HTMLElement>(".got");
    got?.focus({ preventScroll: true });
    got?.scrollIntoView({ block: "start" });
  }

  function actionsFor({ target, shiftKey }: KeyboardEvent): Record<string, () => void> {
    if (target === byId("search")) return { Enter: toList, Escape: toList, ArrowDown: toList };
    if (target === byId("find")) return { Enter: () => stepMatch(shiftKey ? -1 : 1), Escape: toCall };
    return {
      j: moveBy(1),
      k: moveBy(-1),
      m: toModel,
      e: () => byId("errors").click(),
      c: () => byId("changed").click(),
      s: showSummary,
      "/": typeIn("search"),
      f: typeIn("find"),
      n: () => stepMatch(1),
      N: () => stepMatch(-1),
      Escape: toList,
      ...(target === byId("calls") && { Enter: toCall }),
    };
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const action = byId<HTMLDialogElement>("viewer").open ? undefined : actionsFor(event)[event.key];
    if (action) event.preventDefault();
    action?.();
  });
}
