// Chooses which entries to delete from a full folder. Each account (a caller, session or process) has an
// equal share of the limit. An entry is either "in use", if it was written or read recently, or "idle". The
// order of eviction is:
// 1. Idle entries of accounts that are over their shares.
// 2. Other idle entries, but only if they leave too little room for the entries in use.
// 3. The oldest entries of the largest account, down to its share.
import { type IncomingEntry, isOfSameResult } from "../usage-index.js";
import type { EntryFile, FolderContents } from "./contents.js";
import { eachInSlices } from "./files.js";

/**
 * The fraction of the limit that a process may write between two listings of the folder. Eviction frees the
 * same fraction below the limit. While no more than 32 processes write at once, the folder therefore stays
 * under twice its limit.
 */
export const UNLISTED_FRACTION = 1 / 32;

/**
 * Each past session is an account too, so a share can be too small for an active session. An idle entry is
 * therefore evicted even if its account is within its share, as long as the entries in use take no more than
 * these fractions of the limit: `all` for all of them, and `overShares` for those of accounts that are over
 * their shares.
 */
const IN_USE_FRACTIONS = { all: 1 / 2, overShares: 1 / 4 };

export interface SpaceLimit {
  /** The most bytes that the folder may hold. */
  limit: number;
  /** The store's own limit. Set only if `limit` is the capacity of a full disk. */
  maxBytes?: number;
  /** The bytes of the files that are being written, including the incoming entry. */
  reserved: number;
}

/**
 * Deletes entries if the folder would exceed its limit, and returns whether it is then within the limit. If
 * eviction can't free enough, nothing is deleted.
 */
export async function makeRoom(
  contents: FolderContents,
  incoming: IncomingEntry,
  space: SpaceLimit,
): Promise<boolean> {
  const { usage } = contents;
  const isWithin = (): boolean => usage.bytes + space.reserved <= space.limit;
  if (isWithin()) return true;
  const chosen: EntryFile[] = [];
  await eachInSlices(evictionCandidates(contents, incoming, space), (file) => {
    if (file && usage.remove(file)) chosen.push(file);
  });
  const fits = isWithin();
  await eachInSlices(chosen, (file) => (fits ? contents.delete(file) : contents.recount(file)));
  return fits;
}

/**
 * Yields the entries to evict, in order. The caller must remove each from `usage` before it asks for the
 * next. `undefined` is yielded for an entry that was examined and stays, so that the caller can pause between
 * file operations.
 */
function* evictionCandidates(
  contents: FolderContents,
  incoming: IncomingEntry,
  space: SpaceLimit,
): Generator<EntryFile | undefined> {
  const { usage } = contents;
  const target = space.limit * (1 - UNLISTED_FRACTION);
  const isFull = (): boolean => usage.bytes + space.reserved > target;
  const isNewAccount = incoming.size > 0 && usage.bytesOf(incoming.account) === 0;
  const share = target / (usage.accountCount + Number(isNewAccount));
  // What the share would be if the disk had room. It equals `share` unless the disk is full.
  const shareWithoutDiskLimit = (share * (space.maxBytes ?? space.limit)) / space.limit;
  const bytesOf = (account: string | undefined): number =>
    usage.bytesOf(account) + (account === incoming.account ? incoming.size : 0);

  const oldest = usage.oldest(incoming);
  // If even the oldest entry is in use, none is idle, and the list need not be built.
  const files = oldest && contents.isIdle(oldest) ? usage.oldestFirst() : [];

  function* idleOfAccountsOver(bytes: number): Generator<EntryFile | undefined> {
    for (const file of files) {
      if (!isFull()) return;
      if (bytesOf(file.account) <= bytes || !contents.isIdle(file)) continue;
      contents.refreshUsedAt(file);
      yield contents.isIdle(file) && !isOfSameResult(file, incoming) ? file : undefined;
    }
  }

  /** Whether the entries in use are within `IN_USE_FRACTIONS`. */
  function isLittleInUse(): boolean {
    const beingWritten = space.reserved - incoming.size;
    let [all, overShares] = [beingWritten, beingWritten];
    for (const file of files.filter((each) => !contents.isIdle(each))) {
      all += file.size;
      if (usage.bytesOf(file.account) > share) overShares += file.size;
    }
    return all <= target * IN_USE_FRACTIONS.all && overShares <= target * IN_USE_FRACTIONS.overShares;
  }

  // Accounts that are over their shares lose entries first, so that a flood of results from one session can't
  // evict the few of an earlier session.
  yield* idleOfAccountsOver(share);
  if (isFull() && isLittleInUse()) yield* idleOfAccountsOver(0);

  // An entry in use is evicted only if its account is over its share, and at least as large as the writer's
  // account would be with the incoming entry.
  while (isFull()) {
    const file = usage.oldestOfLargest(incoming);
    if (!file || bytesOf(file.account) <= share || bytesOf(file.account) < bytesOf(incoming.account)) return;
    if (contents.refreshUsedAt(file)) yield undefined;
    // An entry in use is never evicted just because the disk is full, since the new entry can be kept in
    // memory.
    else if (bytesOf(file.account) > shareWithoutDiskLimit || contents.isIdleByFileTime(file)) yield file;
    else return;
  }
}
