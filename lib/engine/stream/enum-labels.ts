import { enumLabels, type TableShape } from '@/lib/model/tables/table-shape';
import { columnEnd, TEXT, TEXT_HEADER_BYTES, type Tuple } from '@/lib/postgres/protocol/tuple';

/**
 * A test for rows with an enum label that the shape does not know, where it has enum columns. A label that was added,
 * used and renamed between two readings of the catalog leaves no other trace.
 */
export function newLabelTest({ columns }: TableShape): ((row: Tuple) => boolean) | undefined {
  const known = columns
    .slice(0, columns.findLastIndex(({ isEnum }) => isEnum) + 1)
    .map((column) => (column.isEnum ? new Set(enumLabels(column)) : undefined));
  if (known.length === 0) return undefined;
  return (row) => {
    let at = 0;
    for (const labels of known) {
      const end = columnEnd(row, at);
      if (labels && row[at] === TEXT && !labels.has(row.toString('utf8', at + TEXT_HEADER_BYTES, end))) return true;
      at = end;
    }
    return false;
  };
}
