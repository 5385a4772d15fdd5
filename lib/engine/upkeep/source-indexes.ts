import type { TableShape } from '@/lib/model/tables/table-shape';
import { readIndexes, readIndexVersions, type CatalogIndex } from '@/lib/postgres/catalog/read-indexes';
import type { CatalogReading } from '../schema/catalog-watcher';
import type { Session } from '../session-context';

const TABLES_AT_ONCE = 250;

/** A definition prints the names of columns and the labels of enums, so it changes with them. */
const columnsVersion = ({ columns }: TableShape): string =>
  columns.map(({ version, typeParts, mask, asText, isHeld }) => [version, typeParts, mask, asText, isHeld]).join();

/**
 * The published tables' indexes. They are no part of a table's shape, because nothing about them bears on its rows.
 * The source is asked only after its catalog has changed, and for definitions only where those may have.
 */
export class SourceIndexes {
  private readonly known = new Map<number, { version: string; indexes: CatalogIndex[] }>();
  private readFor: CatalogReading | undefined;

  constructor(private readonly session: Session) {}

  /** The very same list for as long as it stays the same. Undefined until the table has been read. */
  of(oid: number): CatalogIndex[] | undefined {
    return this.known.get(oid)?.indexes;
  }

  async read(): Promise<void> {
    const { catalog, source } = this.session;
    const reading = catalog.latest;
    if (reading === this.readFor) return;
    for (const oid of this.known.keys()) if (!reading.tables.has(oid)) this.known.delete(oid);
    const versions = await source.control.use((client) => readIndexVersions(client, [...reading.tables.keys()]));
    const changed = [...reading.tables.values()]
      .map((shape) => ({ oid: shape.oid, version: `${versions.get(shape.oid) ?? ''} ${columnsVersion(shape)}` }))
      .filter(({ oid, version }) => this.known.get(oid)?.version !== version);
    let isWhole = true;
    while (changed.length > 0) {
      const some = changed.splice(0, TABLES_AT_ONCE);
      const oids = some.map(({ oid }) => oid);
      const found = await source.control.use((client) => readIndexes(client, oids));
      for (const { oid, version } of some) {
        const indexes = found.get(oid)?.filter(({ isValid }) => isValid);
        if (indexes) this.known.set(oid, { version, indexes });
        else isWhole = false;
      }
    }
    if (isWhole) this.readFor = reading;
  }
}
