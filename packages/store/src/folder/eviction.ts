// Which entries leave a folder that is full. Each account has an equal share of the limit.
import { type Incoming, isOfSameResult } from "../ledger.js";
import type { Contents, EntryFile } from "./contents.js";
import { eachInSlices } from "./files.js";

/**
 * The part of the limit that a process may write between two listings, and that a full folder is cleared of. While no
 * more than 32 processes write at once, the folder therefore stays under twice its limit.
 */
export const UNLISTED_PART = 1 / 32;

/**
 * Each past session is an account too, so a share can be too small for a session that is going on. An idle entry within
 * its share therefore gives way while the entries in use take no more than these parts of the limit: all of them, and
 * those of accounts that are over their shares.
 */
const IN_USE_PARTS = { all: 1 / 2, overShares: 1 / 4 };

export interface Room {
  limit: number;
  /** The store's own limit, where `limit` is that of a full disk. */
  maxBytes?: number;
  /** The bytes of the files that are being written, the incoming entry's among them. */
  reserved: number;
}

/** Deletes entries if the folder would be over its limit. If that can't bring it within, it deletes none and gives `false`. */
export async function makeRoom(contents: Contents, incoming: Incoming, room: Room): Promise<boolean> {
  const { ledger } = contents;
  const isWithin = (): boolean => ledger.bytes + room.reserved <= room.limit;
  if (isWithin()) return true;
  const chosen: EntryFile[] = [];
  await eachInSlices(choose(contents, incoming, room), (file) => {
    if (file && ledger.remove(file)) chosen.push(file);
  });
  const fits = isWithin();
  await eachInSlices(chosen, (file) => (fits ? contents.delete(file) : contents.recount(file)));
  return fits;
}

/** Gives the entries to go, each of which has to leave the ledger before the next is asked for, and `undefined` for one that stays. */
function* choose(contents: Contents, incoming: Incoming, room: Room): Generator<EntryFile | undefined> {
  const { ledger } = contents;
  const target = room.limit * (1 - UNLISTED_PART);
  const isFull = (): boolean => ledger.bytes + room.reserved > target;
  const isNewAccount = incoming.size > 0 && ledger.bytesOf(incoming.account) === 0;
  const share = target / (ledger.accountCount + Number(isNewAccount));
  const shareOfStore = (share * (room.maxBytes ?? room.limit)) / room.limit;
  const bytesOf = (account: string | undefined): number =>
    ledger.bytesOf(account) + (account === incoming.account ? incoming.size : 0);

  const oldest = ledger.oldest(incoming);
  const files = oldest && contents.isIdle(oldest) ? ledger.oldestFirst() : [];

  function* idleOfAccountsOver(bytes: number): Generator<EntryFile | undefined> {
    for (const file of files) {
      if (!isFull()) return;
      if (bytesOf(file.account) <= bytes || !contents.isIdle(file)) continue;
      contents.catchUpOnUse(file);
      yield contents.isIdle(file) && !isOfSameResult(file, incoming) ? file : undefined;
    }
  }

  function isLittleInUse(): boolean {
    const beingWritten = room.reserved - incoming.size;
    let [all, overShares] = [beingWritten, beingWritten];
    for (const file of files.filter((each) => !contents.isIdle(each))) {
      all += file.size;
      if (ledger.bytesOf(file.account) > share) overShares += file.size;
    }
    return all <= target * IN_USE_PARTS.all && overShares <= target * IN_USE_PARTS.overShares;
  }

  // Accounts that are over their shares go first, so that a flood of results can't push out yesterday's few.
  yield* idleOfAccountsOver(share);
  if (isFull() && isLittleInUse()) yield* idleOfAccountsOver(0);

  // An entry that is in use goes only if its account is over its share, and has no less than the writer's would.
  while (isFull()) {
    const file = ledger.oldestOfLargest(incoming);
    if (!file || bytesOf(file.account) <= share || bytesOf(file.account) < bytesOf(incoming.account)) return;
    if (contents.catchUpOnUse(file)) yield undefined;
    // A full disk is no reason to take an entry from its reader, since the new one can be kept in memory.
    else if (bytesOf(file.account) > shareOfStore || contents.isIdleByFileTime(file)) yield file;
    else return;
  }
}
