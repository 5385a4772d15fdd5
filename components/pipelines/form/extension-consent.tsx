import { useState, type ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import type { Check } from '@/lib/model/sources/api';

interface ExtensionConsent {
  /** Undefined until the box is ticked. */
  createExtensions: string[] | undefined;
  extensionConsent: ReactNode;
}

/** A tick holds for the extensions that stood beside it, and for no others. */
export function useExtensionConsent(checks: Check[] = []): ExtensionConsent {
  const [ticked, setTicked] = useState<string>();
  const extensions = checks.flatMap((check) => check.extensions ?? []);
  const names = extensions.join(', ');
  const isTicked = ticked === names;
  return {
    createExtensions: isTicked ? extensions : undefined,
    extensionConsent: (
      <Checkbox
        checked={isTicked}
        onCheckedChange={(checked) => setTicked(checked ? names : undefined)}
        className="text-foreground pt-1.5"
        label={<span className="font-medium">Create {names} at the destination</span>}
        description="The columns then keep their types. An extension goes into the schema public, and stays if you delete the pipeline."
      />
    ),
  };
}
