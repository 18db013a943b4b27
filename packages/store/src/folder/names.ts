// Builds and parses the names of the files in a store's folder. A complete entry is named
// KEY.ACCOUNT.SIZE.WRITTEN.EXPIRES.LIMIT.entry, where KEY is the start of the id's hash. While it is being
// written, its name ends in .MACHINE.PID.partial instead.
//
// A name holds all that other processes need for eviction, so they rely only on a listing of the folder.
// There is no lock that a killed process could leave behind, and no index that could differ from the files.
import { hostname } from "node:os";
import { hashedKey } from "../hashed-key.js";

const KEY_LENGTH = 32;
const SHORT_HASH_LENGTH = 8;

const INFO_FIELDS = String.raw`[0-9a-f]{32}\.([0-9a-f]{8})\.(\d+)\.(\d+)\.(\d+|Infinity)\.(\d+|Infinity)`;
const ENTRY = new RegExp(String.raw`^${INFO_FIELDS}\.entry$`);
const PARTIAL = new RegExp(String.raw`^${INFO_FIELDS}\.([0-9a-f]{8})\.([1-9]\d*)\.partial$`);
/**
 * A folder may also hold "plain" files, whose name is only the id's whole hash. Their details are read from
 * their headers.
 */
const PLAIN_ENTRY = /^[0-9a-f]{64}\.entry$/;
const PLAIN_PARTIAL = /^[0-9a-f]{64}\.partial$/;

/** The fields that follow the key in an entry's file name. Times are in milliseconds since 1970. */
export interface EntryFileInfo {
  /** A hash of the caller, session or process that the entry counts toward. */
  account: string;
  size: number;
  writtenAt: number;
  expires: number;
  /**
   * The `maxBytes` of the cache store that wrote the entry, or 0 for a `fileStore`. Only a store with at
   * least this `maxBytes` counts the entry, and may evict it.
   */
  limit: number;
}

export function shortHash(text: string): string {
  return hashedKey(text).slice(0, SHORT_HASH_LENGTH);
}

const MACHINE = shortHash(hostname());

/**
 * The two keys that an id's file name may have before its first dot: in a name with fields, and in a plain
 * name.
 */
export function keysOf(id: string): [key: string, plainKey: string] {
  const hash = hashedKey(id);
  return [hash.slice(0, KEY_LENGTH), hash];
}

export function keyOfName(name: string): string {
  return name.slice(0, name.indexOf("."));
}

/** The final name of an entry's file, and the temporary name that it has until it is complete. */
export function namesFor(key: string, info: EntryFileInfo): { whole: string; partial: string } {
  const { account, size, writtenAt, expires, limit } = info;
  const stem = [key, account, size, writtenAt, expires, limit].join(".");
  return { whole: `${stem}.entry`, partial: `${stem}.${MACHINE}.${process.pid}.partial` };
}

function infoFromMatch([, account = "", size, writtenAt, expires, limit]: RegExpExecArray): EntryFileInfo {
  return {
    account,
    size: Number(size),
    writtenAt: Number(writtenAt),
    expires: Number(expires),
    limit: Number(limit),
  };
}

/**
 * Parses the name of a complete entry. Returns `"plain"` for a name that has no fields, and `undefined` for
 * any other file.
 */
export function readEntryName(name: string): EntryFileInfo | "plain" | undefined {
  const match = ENTRY.exec(name);
  return match ? infoFromMatch(match) : PLAIN_ENTRY.test(name) ? "plain" : undefined;
}

/**
 * Parses the name of a partial file, and returns `undefined` for any other file. `pid` is set only if the
 * writer is on this machine.
 */
export function readPartialName(name: string): (Partial<EntryFileInfo> & { pid?: number }) | undefined {
  const match = PARTIAL.exec(name);
  if (!match) return PLAIN_PARTIAL.test(name) ? {} : undefined;
  return { ...infoFromMatch(match), pid: match[6] === MACHINE ? Number(match[7]) : undefined };
}

/** A string that no other process will generate. It need not be secret. */
export function uniqueToken(): string {
  return `${process.pid}-${Math.random()}-${Math.random()}`;
}
