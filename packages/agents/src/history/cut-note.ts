// A history keeps no `_meta`, and may have been stored by another process. So a result that was cut is known here by
// its note, whose opening is a format that `budget` keeps.

const NOTE = /^\[Cut (\d+) of (\d+) characters\. Go on with ([\w.-]+) \{"id":"([\w~-]+)","offset":\d+\}/gm;

/** Room for the lines that a view adds before the note, and for the map after it. */
const MAX_BESIDE = 6000;

/** Where the whole of a text is, if this is only its start. A tool that merely quotes a note has other text round it. */
export function cutIn(text: string): { tool: string; id: string; total: number } | undefined {
  const note = [...text.matchAll(NOTE)].at(-1);
  if (!note) return undefined;
  const [, hidden, total, tool = "", id = ""] = note;
  const shown = Number(total) - Number(hidden);
  const fits = Math.abs(note.index - shown) <= 100 + shown / 10 && text.length - note.index <= MAX_BESIDE;
  return fits ? { tool, id, total: Number(total) } : undefined;
}
