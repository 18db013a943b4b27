// Loads a stored result's text for a caller who is allowed to read it, and caches that text between queries.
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
import { issuedIdInfo } from "./entries.js";
import { cachedForFirstQuery, StoredText } from "./stored-text.js";

/** The size of the cache, for all stores together. A longer text is cached too, but displaces all others. */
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

/** Each store gets a number for its cache keys, since two stores may use the same id. */
const storeNumbers = new WeakMap<Store, number>();
let storeCount = 0;

function keyOf(store: Store, id: string): string {
  if (!storeNumbers.has(store)) storeNumbers.set(store, storeCount++);
  return `${storeNumbers.get(store)} ${id}`;
}

/**
 * The message that says why a read is refused. Unless `isFinal` is set, the id may belong to an inner stage
 * or the server, so the call can be passed on.
 */
export interface ReadRefusal {
  refusal: string;
  isFinal?: boolean;
  isDamaged?: boolean;
}

const NOT_THIS_SERVERS =
  "That id is not one of this server's. If its note came from another server's tool, use that server's tool to read it. " +
  "If the result is old, or this server has been restarted since, call the tool again.";

/**
 * Returns the text of a stored result, or the entry itself if it is some other file, or the reason why this
 * caller can't read it.
 */
export async function storedText(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoredText | StoreEntry | ReadRefusal> {
  const found = await openEntry(store, storeIdOf(id), context);
  if (found instanceof StoredText) return innerText(found, id, context);
  return "refusal" in found || innerDepthOf(id) === 0 ? found : NO_INNER_TEXT;
}

const NO_INNER_TEXT = { refusal: "That result has no other text inside it.", isFinal: true };

/**
 * Returns the text that an id names, given the whole text of its store entry. Each `~text` at the end of the
 * id selects the text inside the previous one, such as the visible text of an HTML page.
 */
export async function innerText(
  whole: StoredText,
  id: string,
  context: RequestContext,
): Promise<StoredText | ReadRefusal> {
  let text = whole;
  for (let depth = innerDepthOf(id); depth > 0; depth--) {
    const inner = await text.inner(context);
    if (!("value" in inner))
      return { refusal: `That text can't be made, as ${inner.failure}.`, isFinal: true };
    if (!inner.value) return NO_INNER_TEXT;
    text = inner.value;
  }
  return text;
}

async function openEntry(
  store: Store,
  id: string,
  context: RequestContext,
): Promise<StoredText | StoreEntry | ReadRefusal> {
  // This id names a running call, and the `keepAlive` middleware answers for those that it knows. That may be
  // an inner stage, so `isFinal` stays unset.
  if (id.startsWith(RUNNING_PREFIX)) return { refusal: OUTCOME_NOT_KNOWN };
  const key = keyOf(store, id);
  const known = texts.get(key) ?? cachedForFirstQuery(store, id);
  // The store is asked even for a cached text, because only the store knows who owns the entry and whether it
  // has expired.
  const found = await useStore<boolean | StoreEntry | undefined>(context, async (owner) =>
    known ? (store.has?.(id, owner) ?? !!(await store.get(id, owner))) : store.get(id, owner),
  );
  const remembered = issuedIdInfo(store, id);
  const isOwn = !!known || !!remembered;
  if (!found)
    return {
      refusal: isOwn ? "That id has expired, or is not one of this caller's." : NOT_THIS_SERVERS,
      isFinal: isOwn,
    };
  if (found === true) return cached(key, known as StoredText);
  const unreadable = (failure: StoreFailure): ReadRefusal => ({
    refusal: `${whyUnreadable("The result", failure)}.`,
    isFinal: isOwn || failure.isDamaged,
    isDamaged: failure.isDamaged,
  });
  if ("failure" in found) return unreadable(found);
  if (found.mimeType !== RESULT_TYPE) return found;
  const result = parseResult(found.data);
  if (!result) return unreadable(DAMAGED);
  const stored = new StoredText(result);
  if (remembered?.hasNoSections) stored.knownSections = {};
  return cached(key, stored);
}

function cached(key: string, stored: StoredText): StoredText {
  texts.set(key, stored);
  return stored;
}
