'use client';

import { Check, Copy } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { IconButton } from './button';

const CONFIRMATION_MS = 2000;

interface CopyButtonProps {
  text: string;
  /** Such as "Copy pipeline ID". */
  label: string;
  className?: string;
}

export function CopyButton({ text, label, className }: CopyButtonProps): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(setCopied, CONFIRMATION_MS, false);
    return () => {
      clearTimeout(timer);
    };
  }, [copied]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast.error('The browser refused to copy', {
        description: 'It allows that only over HTTPS or on localhost. Select the text and copy it yourself.',
      });
    }
  }

  const icon = copied ? <Check /> : <Copy />;
  return (
    <>
      <IconButton label={label} size="sm" icon={icon} className={className} onClick={() => void copy()} />
      <span role="status" className="sr-only">
        {copied && 'Copied to the clipboard'}
      </span>
    </>
  );
}
