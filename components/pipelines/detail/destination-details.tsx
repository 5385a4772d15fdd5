import type { ReactNode } from 'react';
import { Code, CodeBlock } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { formatAddress, formatBytes } from '@/lib/model/format';
import { DESTINATION_NAMES, type DestinationView } from '@/lib/model/pipelines/destinations-api';

/** The command that opens a DuckDB file without taking it from other readers. */
export function OpenCommand({ path }: { path: string }): ReactNode {
  const quoted = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", String.raw`'\''`)}'`;
  return <CodeBlock code={`duckdb -readonly ${quoted}`} copyLabel="Copy command" />;
}

function detailsOf(destination: DestinationView): Record<string, ReactNode> {
  switch (destination.type) {
    case 'postgres':
      return {
        Address: <Code>{formatAddress(destination)}</Code>,
        User: <Code>{destination.user}</Code>,
        'SSL mode': <Code>{destination.sslMode}</Code>,
        'Schema prefix': destination.schemaPrefix ? (
          <Code>{destination.schemaPrefix}</Code>
        ) : (
          <span className="text-faint">None</span>
        ),
      };
    case 'duckdb':
      return {
        Database: <Code>{destination.database}</Code>,
        File: <Code>{destination.path}</Code>,
        'Limit on staged changes': formatBytes(destination.maxStagedBytes),
      };
    case 'clickhouse':
      return {
        URL: <Code>{destination.url}</Code>,
        Database: <Code>{destination.database}</Code>,
        User: <Code>{destination.user}</Code>,
        'What to query': (
          <>
            Each table has a view of its current rows: <Code>public.orders</Code> is{' '}
            <Code>{destination.database}.public_orders</Code>.
          </>
        ),
      };
  }
}

export function DestinationDetails({ destination }: { destination: DestinationView }): ReactNode {
  return (
    <DetailList>
      <Detail label="Type">{DESTINATION_NAMES[destination.type]}</Detail>
      {Object.entries(detailsOf(destination)).map(([label, value]) => (
        <Detail key={label} label={label}>
          {value}
        </Detail>
      ))}
    </DetailList>
  );
}
