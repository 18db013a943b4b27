// Checks that a large image costs a pipeline no more than a small one, since base64 is measured and not
// decoded.

import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { pipeline } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { structuredMerger } from "@toolpipe/structured-merger";
import { noiseImage } from "./inputs.js";
import { compare, type Row, type Task } from "./measure.js";

function call(size: number, maxBytes: number): Task {
  const pipe = pipeline([
    metaForwarder(),
    annotationPreserver(),
    structuredMerger(),
    mediaGate({ maxBytes }),
  ]);
  const result = {
    content: [{ ...noiseImage(size), annotations: { priority: 1 } }],
    structuredContent: { page: 1 },
  };
  return () => pipe.run({ name: "screenshot" }, () => result);
}

export async function run(): Promise<Row[]> {
  const [large, small] = [32 * 2 ** 20, 1024];
  const name = "all four on a 32 MiB image";
  return [
    await compare(`${name} that passes, against 1 KiB`, call(large, Infinity), call(small, Infinity), 2),
    await compare(
      `${name} that is withheld, against 1 KiB that passes`,
      call(large, 1e6),
      call(small, 1e6),
      2,
    ),
  ];
}
