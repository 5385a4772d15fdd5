'use client';

import { Check, Copy } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { Button, IconButton, type ButtonProps } from './button';

const CONFIRMATION_MS = 2000;

interface CopyButtonProps extends Pick<ButtonProps, 'variant' | 'size' | 'className'> {
  text: string;
  /** Such as "Copy pipeline ID". */
  label: string;
  /** Shows the label beside the icon. */
  labelled?: boolean;
}

export function CopyButton({ text, label, labelled, ...look }: CopyButtonProps): ReactNode {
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

  const shared = { icon: copied ? <Check /> : <Copy />, onClick: () => void copy(), ...look };
  return (
    <>
      {labelled ? <Button {...shared}>{label}</Button> : <IconButton label={label} size="sm" {...shared} />}
      <span role="status" className="sr-only">
        {copied && 'Copied to the clipboard'}
      </span>
    </>
  );
}
