import { enumLabels, type ColumnShape, type LabelLayout, type TableShape } from '@/lib/model/tables/table-shape';
import { columnEnd, TEXT, TEXT_HEADER_BYTES, type Tuple } from '@/lib/postgres/protocol/tuple';

type TextTest = (text: string) => boolean;

// Postgres quotes an item that has a delimiter in it. Inside the quotes, an array has a backslash before each quote or
// backslash, and a range or a composite value doubles them.
const QUOTED = String.raw`"(?:[^"\\]+|\\.|"")*"`;
const ITEMS = {
  array: new RegExp(`${QUOTED}|[^{},]+`, 'gs'),
  range: new RegExp(String.raw`(?<=[([,])(?:${QUOTED}|[^()[\],]+)`, 'gs'),
  composite: new RegExp(`(?<=[(,])(?:${QUOTED}|[^(),]*)`, 'gs'),
};
const DIMENSIONS = /^\[[^{]*=/;

const unquote = (item: string): string => (item.startsWith('"') ? item.slice(1, -1).replace(/["\\](.)/gs, '$1') : item);

/** `allowed` may be fewer than the layout's own labels, while a stream has yet to reach those that were added last. */
function compile(layout: LabelLayout, allowed: Set<string>): TextTest {
  if (layout.kind === 'enum') {
    const labels = new Set(layout.labels.filter((label) => allowed.has(label)));
    return (text) => !labels.has(text);
  }
  if (layout.kind === 'composite') {
    const tests = layout.fields.map((field) => field && compile(field, allowed));
    return (text) =>
      (text.match(ITEMS.composite) ?? []).some((item, index) => item !== '' && tests[index]?.(unquote(item)));
  }
  const { kind } = layout;
  const test = compile(layout.of, allowed);
  const isNew = (item: string): boolean => (kind === 'range' || item !== 'NULL') && test(unquote(item));
  return (text) => ((kind === 'array' ? text.replace(DIMENSIONS, '') : text).match(ITEMS[kind]) ?? []).some(isNew);
}

function columnTest(column: ColumnShape): TextTest | undefined {
  const labels = enumLabels(column);
  const layout: LabelLayout | undefined = column.isEnum ? { kind: 'enum', labels } : column.labelLayout;
  return layout && compile(layout, new Set(labels));
}

/**
 * A test for rows with an enum label that the shape does not know, where it has enums anywhere in its columns. A label
 * that was added, used and renamed between two readings of the catalog leaves no other trace.
 */
export function newLabelTest({ columns }: TableShape): ((row: Tuple) => boolean) | undefined {
  const all = columns.map(columnTest);
  const tests = all.slice(0, all.findLastIndex(Boolean) + 1);
  if (tests.length === 0) return undefined;
  return (row) => {
    let at = 0;
    for (const test of tests) {
      const end = columnEnd(row, at);
      if (test && row[at] === TEXT && test(row.toString('utf8', at + TEXT_HEADER_BYTES, end))) return true;
      at = end;
    }
    return false;
  };
}
