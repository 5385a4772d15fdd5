import type { ReactNode } from 'react';
import { CodeBlock, CodeText } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { definitionOf, type DestinationView } from '@/lib/model/pipelines/destinations-api';

/** The command that opens a destination that is a file. */
export function OpenCommand({ destination }: { destination: DestinationView }): ReactNode {
  const { file } = definitionOf(destination);
  if (!file || !('path' in destination)) return null;
  const { path } = destination;
  const quoted = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", String.raw`'\''`)}'`;
  return <CodeBlock code={`${file.openCommand} ${quoted}`} copyLabel="Copy command" />;
}

export function DestinationDetails({ destination }: { destination: DestinationView }): ReactNode {
  const definition = definitionOf(destination);
  return (
    <DetailList>
      <Detail label="Type">{definition.name}</Detail>
      {Object.entries(definition.details(destination)).map(([label, text]) => (
        <Detail key={label} label={label}>
          {text === null ? <span className="text-faint">None</span> : <CodeText text={text} />}
        </Detail>
      ))}
    </DetailList>
  );
}
