'use client';

import { useState, type ReactNode } from 'react';
import { Button } from './button';
import { Dialog, DialogBody, DialogFooter, type DialogProps } from './dialog';
import { Field } from './field';
import { Input } from './input';
import { ErrorNotice, type ShownError } from './notice';

interface ConfirmationProps {
  confirmLabel: string;
  /** The caller closes the dialog when the request succeeds, and passes `error` when it fails. */
  onConfirm: () => void;
  pending?: boolean;
  error?: ShownError | null;
  danger?: boolean;
  /** The name that must be typed first. */
  typedName?: string;
  disabledReason?: string | null;
  children?: ReactNode;
}

export function ConfirmDialog(props: Omit<DialogProps, 'children'> & ConfirmationProps): ReactNode {
  const { open, onOpenChange, title, description, size, ...confirmation } = props;
  const requestOpen = (wanted: boolean): void => {
    // Closing now would hide the request's failure.
    if (!confirmation.pending) onOpenChange(wanted);
  };
  return (
    <Dialog open={open} onOpenChange={requestOpen} title={title} description={description} size={size}>
      <Confirmation
        {...confirmation}
        onCancel={() => {
          requestOpen(false);
        }}
      />
    </Dialog>
  );
}

function plain(name: string): string {
  return name.trim().replace(/\s+/g, ' ').toLowerCase();
}

function Confirmation(props: ConfirmationProps & { onCancel: () => void }): ReactNode {
  const { confirmLabel, onConfirm, onCancel, pending, error, danger, typedName, children } = props;
  const [typed, setTyped] = useState('');
  const mistyped = typedName !== undefined && plain(typed) !== plain(typedName);
  const disabledReason = props.disabledReason ?? (mistyped ? 'Type the name to confirm.' : null);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through portals, to any form that the dialog was opened from.
        event.stopPropagation();
        if (!pending && !disabledReason) onConfirm();
      }}
    >
      <DialogBody>
        {children}
        {typedName !== undefined && (
          <Field
            label={
              <span className="text-muted font-normal wrap-anywhere">
                Type <strong className="text-foreground font-medium">{typedName}</strong> to confirm
              </span>
            }
          >
            <Input
              value={typed}
              autoComplete="off"
              spellCheck={false}
              onChange={(event) => {
                setTyped(event.target.value);
              }}
            />
          </Field>
        )}
      </DialogBody>
      {error && <ErrorNotice error={error} className="mx-5 mb-4 shrink-0" />}
      <DialogFooter>
        <Button onClick={onCancel} disabledReason={pending ? 'The request has been sent.' : null}>
          Cancel
        </Button>
        <Button type="submit" variant={danger ? 'danger' : 'primary'} loading={pending} disabledReason={disabledReason}>
          {confirmLabel}
        </Button>
      </DialogFooter>
    </form>
  );
}
