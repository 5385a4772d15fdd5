import type { ComponentProps, ReactNode } from 'react';
import { cn } from './class-names';
import { CopyButton } from './copy-button';

/** An identifier inside a sentence. */
export function Code({ className, ...rest }: ComponentProps<'code'>): ReactNode {
  return <code className={cn('text-foreground font-mono text-[0.94em] wrap-anywhere', className)} {...rest} />;
}

/** Shows every second part of a list as code. */
export function CodeText({ text }: { text: string | string[] }): ReactNode {
  return [text].flat().map((part, index) => (index % 2 === 1 ? <Code key={index}>{part}</Code> : part));
}

interface CodeBlockProps {
  code: string;
  copyLabel?: string;
  className?: string;
}

export function CodeBlock({ code, copyLabel = 'Copy', className }: CodeBlockProps): ReactNode {
  return (
    <div className={cn('bg-sunken flex items-start gap-2 rounded-md border py-1 pr-1 pl-3', className)}>
      <pre className="text-foreground min-w-0 flex-1 py-1 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
        {code}
      </pre>
      <CopyButton text={code} label={copyLabel} />
    </div>
  );
}
