import type { ReactNode } from 'react';
import { Code } from '@/components/ui/code';
import { splitIdentifiers } from './split-identifiers';

/** A message from the server, with its identifiers in monospace. */
export function Sentence({ text }: { text: string }): ReactNode {
  return splitIdentifiers(text).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Code key={index} className="leading-none text-inherit">
        {part}
      </Code>
    ),
  );
}
