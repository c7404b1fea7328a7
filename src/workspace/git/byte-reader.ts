/** Reads git's output where lines and counted bytes are mixed. */
export class ByteReader {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private buffered: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Uint8Array>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  async line(): Promise<string> {
    while (!this.buffered.includes("\n")) this.buffered = Buffer.concat([this.buffered, await this.nextChunk()]);
    return this.shift(this.buffered.indexOf("\n") + 1)
      .toString()
      .trimEnd();
  }

  async *take(count: number): AsyncIterable<Buffer> {
    for (let left = count; left > 0; ) {
      if (this.buffered.length === 0) this.buffered = await this.nextChunk();
      const piece = this.shift(left);
      left -= piece.length;
      yield piece;
    }
  }

  private shift(most: number): Buffer {
    const taken = this.buffered.subarray(0, most);
    this.buffered = this.buffered.subarray(taken.length);
    return taken;
  }

  private async nextChunk(): Promise<Buffer> {
    const { done, value } = await this.chunks.next();
    if (done) throw new Error("git's output ended early");
    return Buffer.from(value.buffer, value.byteOffset, value.length);
  }
}
