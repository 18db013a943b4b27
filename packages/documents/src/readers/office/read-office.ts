// Tells which kind of Office file some bytes are, and has it read.
import { tryOr } from "@toolpipe/core/internal";
import {
  CORRUPT,
  type Failure,
  type FileText,
  LOCKED,
  type Reading,
  type TextJob,
  unlessCorrupt,
} from "../../reading.js";
import { Archive, pathOf } from "./archive.js";

type Reader = (archive: Archive, main: string) => FileText | Failure;

/** By the root element of an archive's main part. */
const READERS = new Map<string, () => Promise<Reader>>([
  ["document", async () => (await import("../prose/docx.js")).readDocx],
  ["presentation", async () => (await import("../prose/pptx.js")).readPptx],
  ["workbook", async () => (await import("../workbooks/xlsx.js")).readXlsx],
  ["document-content", async () => (await import("../workbooks/ods.js")).readOds],
]);
const USUAL_MAIN_PARTS = ["word/document.xml", "ppt/presentation.xml", "xl/workbook.xml"];

/** How the older container begins, which Office also uses for a file that has a password. */
const COMPOUND_FILE = [0xd0, 0xcf, 0x11, 0xe0];

export async function readOffice({ bytes, claimsOffice, maxBytes }: TextJob): Promise<Reading> {
  if (COMPOUND_FILE.every((byte, index) => bytes[index] === byte)) return readCompoundFile(bytes);
  const archive = tryOr(() => new Archive(bytes, maxBytes), undefined);
  if (!archive) return claimsOffice ? CORRUPT : undefined;
  if (!archive.has(/^(?:_rels\/\.rels|content\.xml|(?:word|ppt|xl)\/\w+\.xml)$/)) return undefined;
  const main = unlessCorrupt(() => mainPartOf(archive));
  if (!main) return claimsOffice ? CORRUPT : undefined;
  const read = await READERS.get(main.root)?.();
  return read && (unlessCorrupt(() => read(archive, main.path)) ?? CORRUPT);
}

/** The root is empty for a sound file of a kind that is not read. */
function mainPartOf(archive: Archive): { path: string; root: string } | undefined {
  const start = (path: string): string => new TextDecoder().decode(archive.part(path)?.subarray(0, 4096));
  if (archive.has(/^content\.xml$/)) {
    const isWorkbook = (start("mimetype") || start("META-INF/manifest.xml")).includes(
      "opendocument.spreadsheet",
    );
    return { path: "content.xml", root: isWorkbook ? "document-content" : "" };
  }
  const path =
    pathOf(archive.relationships(""), "officeDocument") ??
    USUAL_MAIN_PARTS.find((usual) => archive.part(usual));
  if (!path?.toLowerCase().endsWith(".xml")) return { path: "", root: "" };
  // The zeros are those of UTF-16.
  const root = /<(?:[\w.-]+:)?([\w-]+)[\s>/]/.exec(start(path).replaceAll("\0", ""))?.[1];
  return root === undefined ? undefined : { path, root };
}

async function readCompoundFile(bytes: Uint8Array): Promise<Reading> {
  const [{ default: cfb }, { readXls }] = await Promise.all([import("cfb"), import("../workbooks/xls.js")]);
  const container = tryOr(() => cfb.parse(bytes), undefined);
  const stream = container && (cfb.find(container, "/Workbook") ?? cfb.find(container, "/Book"));
  if (stream) return unlessCorrupt(() => readXls(stream.name, Uint8Array.from(stream.content))) ?? CORRUPT;
  if (new TextDecoder("utf-16le").decode(bytes).includes("EncryptedPackage")) return LOCKED;
  // The list of its streams stands at a file's end.
  return container?.FileIndex.length ? undefined : CORRUPT;
}
