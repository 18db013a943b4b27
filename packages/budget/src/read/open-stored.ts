// Gets a result's text from its store, for a caller who may have it.
import type { RequestContext, Store, StoreEntry } from "@toolpipe/core";
import {
  DAMAGED,
  innerDepthOf,
  OUTCOME_NOT_KNOWN,
  parseResult,
  RESULT_TYPE,
  RUNNING_PREFIX,
  type StoreFailure,
  storeIdOf,
  useStore,
  whyUnreadable,
} from "@toolpipe/core/internal";
import { LRUCache } from "lru-cache";
import { rememberedOf } from "./entries.js";
import { aheadIn, StoredText } from "./stored-text.js";

/** For all stores together. A text that is longer is kept too, alone. */
const MAX_CHARACTERS = 2 ** 26;
const IDLE_MS = 5 * 60_000;

/** The texts that are being read, so that a result is parsed once and not for each of its pages. */
const texts = new LRUCache<string, StoredText>({
  maxSize: MAX_CHARACTERS,
  sizeCalculation: ({ text }) => Math.min(text.length + 1, MAX_CHARACTERS),
  ttl: IDLE_MS,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

/** Two stores may use one id. */
const storeNumbers = new WeakMap<Store, number>();
let storeCount = 0;

function keyOf(store: Store, id: string): string {
  if (!storeNumbers.has(store)) storeNumbers.set(store, storeCount++);
  return `${storeNumbers.get(store)} ${id}`;
}

/** Why a caller can't have what it asks for. Unless the id `isOwn`, a server further in may know it. */
export interface Refusal {
  refusal: string;
  isOwn?: boolean;
  isDamaged?: boolean;
}

const NOT_THIS_SERVERS =
  "That id is not one of this server's. If its note came from another server's tool, use that server's tool to read it. " +
  "If the result is old, or this server has been restarted since, call the tool again.";

/** The text of a result in a store, the entry if it is some other file, or why this caller can't have it. */
export async function storedText(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoredText | StoreEntry | Refusal> {
  const found = await openEntry(store, storeIdOf(id), context);
  if (found instanceof StoredText) return innerText(found, id, context);
  return "refusal" in found || innerDepthOf(id) === 0 ? found : NO_INNER_TEXT;
}

const NO_INNER_TEXT = { refusal: "That result has no other text inside it.", isOwn: true };

/** The text that an id names, given that of its entry. */
export async function innerText(
  whole: StoredText,
  id: string,
  context: RequestContext,
): Promise<StoredText | Refusal> {
  let text = whole;
  for (let depth = innerDepthOf(id); depth > 0; depth--) {
    const inner = await text.inner(context);
    if (!("value" in inner)) return { refusal: `That text can't be made, as ${inner.failure}.`, isOwn: true };
    if (!inner.value) return NO_INNER_TEXT;
    text = inner.value;
  }
  return text;
}

async function openEntry(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoredText | StoreEntry | Refusal> {
  // `keepAlive` answers for the calls that it knows, and may do so further in.
  if (id.startsWith(RUNNING_PREFIX)) return { refusal: OUTCOME_NOT_KNOWN };
  const key = keyOf(store, id);
  const known = texts.get(key) ?? aheadIn(store, id);
  // The store is asked each time: it knows whose the result is, and whether it has expired.
  const found = await useStore<boolean | StoreEntry | undefined>(context, async (owner) =>
    known ? (store.has?.(id, owner) ?? !!(await store.get(id, owner))) : store.get(id, owner),
  );
  const remembered = rememberedOf(store, id);
  const isOwn = !!known || !!remembered;
  if (!found)
    return {
      refusal: isOwn ? "That id has expired, or is not one of this caller's." : NOT_THIS_SERVERS,
      isOwn,
    };
  if (found === true) return cached(key, known as StoredText);
  const unreadable = (failure: StoreFailure): Refusal => ({
    refusal: `${whyUnreadable("The result", failure)}.`,
    isOwn: isOwn || failure.isDamaged,
    isDamaged: failure.isDamaged,
  });
  if ("failure" in found) return unreadable(found);
  if (found.mimeType !== RESULT_TYPE) return found;
  const result = parseResult(found.data);
  if (!result) return unreadable(DAMAGED);
  const stored = new StoredText(result);
  if (remembered?.hasNoPlaces) stored.knownPlaces = {};
  return cached(key, stored);
}

function cached(key: string, stored: StoredText): StoredText {
  texts.set(key, stored);
  return stored;
}
