'use client';

import { Eye, EyeOff } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { IconButton } from './button';
import { cn } from './class-names';
import { Input } from './input';

/** Hidden until asked for. `new-password` is the only value that stops browsers filling in a saved password. */
export function SecretInput({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  const [shown, setShown] = useState(false);
  return (
    <div className="relative">
      <Input
        type={shown ? 'text' : 'password'}
        autoComplete="new-password"
        autoCapitalize="none"
        spellCheck={false}
        className={cn('pr-9', className)}
        {...rest}
      />
      <IconButton
        label={shown ? 'Hide text' : 'Show text'}
        size="sm"
        icon={shown ? <EyeOff /> : <Eye />}
        className="absolute top-0.5 right-0.5"
        onClick={() => setShown(!shown)}
      />
    </div>
  );
}
