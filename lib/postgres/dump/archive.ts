// Reads the table of contents of pg_dump's custom format, which for a schema is all that there is. pg_restore can only
// run entries on connections of its own, and its printed script cannot be cut into entries safely, since a function's
// body may hold any text. A move has to run each entry in one transaction with its own record of it.
import { DiagnosedError } from '@/lib/model/failure';

export interface ArchiveEntry {
  id: number;
  /** Of the object in the source's catalog, as `classid/objid`. It is `0/0` for such things as comments and grants. */
  address: string;
  /** Such as `TABLE`, `FK CONSTRAINT` or `ACL`. */
  kind: string;
  tag: string;
  sql: string;
  dropSql: string;
  /** An empty one stands for the default. */
  tablespace: string;
  accessMethod: string;
  owner: string;
  dependencies: number[];
}

/** The format is 1.14 from pg_dump 12, 1.15 from 16, and 1.16 from 17. */
const MINOR_VERSIONS = { least: 14, withCompressionByte: 15, withRelationKind: 16, most: 16 };

class Cursor {
  intBytes = 4;
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  skip(count: number): void {
    this.at += count;
  }

  byte(): number {
    return this.bytes.readUInt8(this.at++);
  }

  /** A sign, and then the magnitude. */
  int(): number {
    const sign = this.byte() === 0 ? 1 : -1;
    this.skip(this.intBytes);
    return sign * this.bytes.readUIntLE(this.at - this.intBytes, this.intBytes);
  }

  textOrNull(): string | null {
    const length = this.int();
    if (length < 0) return null;
    this.skip(length);
    return this.bytes.toString('utf8', this.at - length, this.at);
  }

  texts(count: number): string[] {
    return Array.from({ length: count }, () => this.textOrNull() ?? '');
  }
}

function readEntry(cursor: Cursor, minorVersion: number, offsetBytes: number): ArchiveEntry {
  const id = cursor.int();
  cursor.int(); // Whether it has data.
  const [catalog = '', oid = '', tag = '', kind = ''] = cursor.texts(4);
  cursor.int(); // Its section.
  const [sql = '', dropSql = '', , , tablespace = '', accessMethod = ''] = cursor.texts(6);
  if (minorVersion >= MINOR_VERSIONS.withRelationKind) cursor.int();
  const [owner = ''] = cursor.texts(2);
  const dependencies: number[] = [];
  for (let next = cursor.textOrNull(); next !== null; next = cursor.textOrNull()) dependencies.push(Number(next));
  cursor.skip(1 + offsetBytes); // Where its data would be.
  return { id, address: `${catalog}/${oid}`, kind, tag, sql, dropSql, tablespace, accessMethod, owner, dependencies };
}

/** In an order in which they can be run. */
export function readArchive(bytes: Buffer): ArchiveEntry[] {
  const cursor = new Cursor(bytes);
  cursor.skip('PGDMP'.length);
  const [major, minor] = [cursor.byte(), cursor.byte(), cursor.byte()];
  if (major !== 1 || minor < MINOR_VERSIONS.least || minor > MINOR_VERSIONS.most) {
    throw new DiagnosedError({
      code: 'pg_dump_unusable',
      summary: `pg_dump wrote version ${String(major)}.${String(minor)} of its format, which this release of Tailrace cannot read.`,
      hint: 'Install a pg_dump of Postgres 14 to 18 where Tailrace runs, or upgrade Tailrace.',
    });
  }
  cursor.intBytes = cursor.byte();
  const offsetBytes = cursor.byte();
  cursor.byte(); // The format.
  if (minor >= MINOR_VERSIONS.withCompressionByte) cursor.byte();
  else cursor.int();
  cursor.skip(7 * (1 + cursor.intBytes)); // When it was made.
  cursor.texts(3); // The database, and the versions of the server and the program.
  return Array.from({ length: cursor.int() }, () => readEntry(cursor, minor, offsetBytes));
}
