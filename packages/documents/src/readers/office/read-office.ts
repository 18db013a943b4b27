// Detects an Office file's format from its content, and calls the reader for that format, so that a wrong
// name or MIME type can't select the wrong reader. The rest of this folder has what those readers share: the
// zip archive, its XML, and the library anydoc. A "part" here is a file inside the archive.
import { tryOr } from "@toolpipe/core/internal";
import {
  CORRUPT,
  type DocumentFailure,
  type ExtractionResult,
  type FileText,
  LOCKED,
  type TextJob,
  unlessCorrupt,
} from "../../jobs.js";
import { OfficeArchive, pathOf } from "./archive.js";

/** `main` is the path of the archive's main part. */
type OfficeFormatReader = (archive: OfficeArchive, main: string) => FileText | DocumentFailure;

/** The reader for each format, by the name of the root element of the archive's main part. */
const READERS = new Map<string, () => Promise<OfficeFormatReader>>([
  ["document", async () => (await import("../prose/docx.js")).readDocx],
  ["presentation", async () => (await import("../prose/pptx.js")).readPptx],
  ["workbook", async () => (await import("../workbooks/xlsx.js")).readXlsx],
  ["document-content", async () => (await import("../workbooks/ods.js")).readOds],
]);
const USUAL_MAIN_PARTS = ["word/document.xml", "ppt/presentation.xml", "xl/workbook.xml"];

/**
 * The first bytes of a compound file. That is the container of the older formats, such as xls, and of any
 * Office file that has a password.
 */
const COMPOUND_FILE = [0xd0, 0xcf, 0x11, 0xe0];

/**
 * Extracts an Office file's text. Returns `undefined` for an archive or a format that is not read, such as
 * doc, ppt, xlsb, odt or odp.
 */
export async function readOffice({ bytes, claimsOffice, maxBytes }: TextJob): Promise<ExtractionResult> {
  if (COMPOUND_FILE.every((byte, index) => bytes[index] === byte)) return readCompoundFile(bytes);
  const archive = tryOr(() => new OfficeArchive(bytes, maxBytes), undefined);
  if (!archive) return claimsOffice ? CORRUPT : undefined;
  // An archive with none of these parts is an ordinary zip file.
  if (!archive.has(/^(?:_rels\/\.rels|content\.xml|(?:word|ppt|xl)\/\w+\.xml)$/)) return undefined;
  const main = unlessCorrupt(() => mainPartOf(archive));
  if (!main) return claimsOffice ? CORRUPT : undefined;
  const read = await READERS.get(main.root)?.();
  return read && (unlessCorrupt(() => read(archive, main.path)) ?? CORRUPT);
}

/**
 * Finds the archive's main part, and the name of its root element. `root` is empty for an intact file of a
 * format that is not read. Returns `undefined` if the main part is missing or not XML.
 */
function mainPartOf(archive: OfficeArchive): { path: string; root: string } | undefined {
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
  // Removing zero bytes lets the pattern match UTF-16 too.
  const root = /<(?:[\w.-]+:)?([\w-]+)[\s>/]/.exec(start(path).replaceAll("\0", ""))?.[1];
  return root === undefined ? undefined : { path, root };
}

async function readCompoundFile(bytes: Uint8Array): Promise<ExtractionResult> {
  const [{ default: cfb }, { readXls }] = await Promise.all([import("cfb"), import("../workbooks/xls.js")]);
  const container = tryOr(() => cfb.parse(bytes), undefined);
  const stream = container && (cfb.find(container, "/Workbook") ?? cfb.find(container, "/Book"));
  if (stream) return unlessCorrupt(() => readXls(stream.name, Uint8Array.from(stream.content))) ?? CORRUPT;
  // A docx, pptx or xlsx with a password is stored in a stream of this name.
  if (new TextDecoder("utf-16le").decode(bytes).includes("EncryptedPackage")) return LOCKED;
  // The directory of streams is at the end of the file, so a file without one has been truncated.
  return container?.FileIndex.length ? undefined : CORRUPT;
}
