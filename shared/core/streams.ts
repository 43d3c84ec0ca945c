/** Reads a stream to its end. Undefined as soon as it has given more than `maxBytes`. */
export async function readAtMost(stream: AsyncIterable<Uint8Array> | Uint8Array[], maxBytes: number) {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    if ((bytes += chunk.length) > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
