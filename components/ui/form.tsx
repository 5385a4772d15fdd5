'use client';

import type { ComponentProps, ReactNode, SubmitEvent } from 'react';

interface FormProps extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  onSubmit: (event: SubmitEvent<HTMLFormElement>) => unknown;
}

/** Its method is POST so that, if it is submitted before its script has loaded, no password ends up in a URL. */
export function Form({ onSubmit, ...rest }: FormProps): ReactNode {
  return (
    <form
      method="post"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through portals, to any form that a dialog was opened from.
        event.stopPropagation();
        onSubmit(event);
      }}
      {...rest}
    />
  );
}
