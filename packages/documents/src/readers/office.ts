// A docx and an xlsx are zip archives of XML.
import { unzipSync } from "fflate";
import { CORRUPT, type Job, LOCKED, type Reading } from "../reading.js";

/** How the older container begins, which Office also uses for a file that has a password. */
const COMPOUND_FILE = [0xd0, 0xcf, 0x11, 0xe0];
const XML = /\.(?:xml|rels)$/i;

export async function readOffice({ bytes, claimsOffice, maxBytes }: Job): Promise<Reading> {
  if (COMPOUND_FILE.every((byte, index) => bytes[index] === byte)) {
    const isLocked = new TextDecoder("utf-16le").decode(bytes).includes("EncryptedPackage");
    return isLocked ? LOCKED : { failure: "it is in the binary format of Office 2003" };
  }
  const entries = attempt(() => entriesOf(bytes));
  const has = (pattern: RegExp): boolean => !!entries?.some(({ name }) => pattern.test(name));
  const kind = has(/^word\/document\d*\.xml$/) ? "docx" : has(/^xl\/workbook\.xml$/) ? "xlsx" : undefined;
  if (!entries || !kind) return claimsOffice ? CORRUPT : undefined;

  const size = entries.reduce((sum, { name, originalSize }) => sum + (XML.test(name) ? originalSize : 0), 0);
  if (size > maxBytes) return { failure: `it unpacks to ${size} bytes, over the limit of ${maxBytes}` };
  // An entry is unpacked to no more than the size that it claims. The libraries would trust the data, so they get a new archive of these.
  const parts = attempt(() => unzipSync(bytes, { filter: ({ name }) => XML.test(name) }));
  if (!parts) return CORRUPT;
  const names = entries.map(({ name }) => name);
  const read = kind === "docx" ? (await import("./docx.js")).readDocx : (await import("./xlsx.js")).readXlsx;
  return read(parts, names).catch((error: unknown) => {
    // The worker reports that as a lack of memory.
    if (error instanceof RangeError) throw error;
    return CORRUPT;
  });
}

function entriesOf(bytes: Uint8Array): { name: string; originalSize: number }[] {
  const entries: { name: string; originalSize: number }[] = [];
  unzipSync(bytes, { filter: (entry) => entries.push(entry) < 0 });
  return entries;
}

function attempt<Value>(run: () => Value): Value | undefined {
  try {
    return run();
  } catch {
    return undefined;
  }
}
