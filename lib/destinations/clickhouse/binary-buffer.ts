/** A buffer that grows, with the primitives of ClickHouse's binary formats. */
export class BinaryBuffer {
  length = 0;
  private memory = Buffer.allocUnsafe(256);

  /** Valid until the next write. */
  get contents(): Buffer {
    return this.memory.subarray(0, this.length);
  }

  byte(value: number): void {
    this.reserve(1)[this.length++] = value;
  }

  /** Of up to six bytes. */
  integer(value: number, size: number): void {
    const memory = this.reserve(size);
    this.length =
      value < 0 ? memory.writeIntLE(value, this.length, size) : memory.writeUIntLE(value, this.length, size);
  }

  /** Of a multiple of eight bytes, in two's complement. */
  bigInteger(value: bigint, size: number): void {
    const memory = this.reserve(size);
    for (let rest = value, end = this.length + size; this.length < end; rest >>= 64n) {
      this.length = memory.writeBigUInt64LE(BigInt.asUintN(64, rest), this.length);
    }
  }

  float(value: number, size: 4 | 8): void {
    const memory = this.reserve(size);
    this.length = size === 4 ? memory.writeFloatLE(value, this.length) : memory.writeDoubleLE(value, this.length);
  }

  /** A length or a number of items, seven bits to the byte. */
  count(value: number): void {
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.byte((rest & 0x7f) | 0x80);
    this.byte(rest);
  }

  raw(bytes: Buffer): void {
    this.length += bytes.copy(this.reserve(bytes.length), this.length);
  }

  string(value: string | Buffer): void {
    const size = Buffer.byteLength(value);
    this.count(size);
    if (typeof value === 'string') this.length += this.reserve(size).write(value, this.length);
    else this.raw(value);
  }

  private reserve(size: number): Buffer {
    if (this.length + size > this.memory.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.length + size, this.memory.length * 2));
      this.memory.copy(larger, 0, 0, this.length);
      this.memory = larger;
    }
    return this.memory;
  }
}

export function toBinary(write: (out: BinaryBuffer) => void): Buffer {
  const out = new BinaryBuffer();
  write(out);
  return out.contents;
}
