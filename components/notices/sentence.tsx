import type { ReactNode } from 'react';
import { Code } from '@/components/ui/code';

const IDENTIFIER = /(\b[a-z]\w*[._]\w+(?:\.\w+)*)/;

/** Words and identifiers in turn, words first. An identifier is lower case, with a dot or an underscore inside. */
export function splitIdentifiers(text: string): string[] {
  return text.split(IDENTIFIER);
}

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
