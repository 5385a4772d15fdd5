import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { CheckList, Refusal } from '@/components/pipelines/form/check-list';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { CancelButton, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { Notice } from '@/components/ui/notice';
import { Reveal } from '@/components/ui/reveal';
import { createPublication, updatePublication } from '@/lib/client/publications';
import { useAction } from '@/lib/client/use-action';
import type { CreatePublicationRequest, PublicationDefinition, PublicationPreview } from '@/lib/model/publications/api';
import type { Publication } from '@/lib/model/sources/api';
import { findOutcome, OutcomeNotice } from './publication-outcome';

interface PublicationReviewProps {
  sourceId: string;
  /** The publication before the change, unless it is new. */
  stored: PublicationDefinition | undefined;
  request: CreatePublicationRequest;
  preview: PublicationPreview;
  onBack: () => void;
  onSaved: (publication: Publication) => void;
}

/** It takes the focus as a whole, and is no form: the Enter that led here must not also run the SQL. */
export function PublicationReview(props: PublicationReviewProps): ReactNode {
  const { sourceId, stored, request, preview, onBack, onSaved } = props;
  const isNew = !stored;
  const { name, ...change } = request;
  const save = useAction(
    () =>
      isNew
        ? createPublication(sourceId, request)
        : updatePublication(sourceId, name, { ...change, reviewedSql: preview.sql }),
    { onSuccess: onSaved },
  );
  const client = useQueryClient();
  const look = useAction(() => findOutcome(client, sourceId, request, stored), {
    onSuccess: (outcome) => outcome.kind === 'done' && onSaved(outcome.publication),
  });
  const failure = save.error ?? look.error;
  return (
    <>
      <DialogBody ref={focusOnArrival} tabIndex={-1} className="outline-none">
        {preview.sql === '' ? (
          <Notice tone="neutral" title="Nothing would change" />
        ) : preview.mayRun ? (
          <p>This will run on the source. It does not make your application’s updates or deletes fail.</p>
        ) : (
          <Notice tone="info" title="An administrator has to run this on the source">
            Tailrace’s role may not, and a pipeline does not need it to. It was checked against the tables as they are
            now, and does not make your application’s updates or deletes fail.
          </Notice>
        )}
        {preview.sql !== '' && (
          <CodeBlock code={preview.sql} copyLabel="Copy SQL" className="max-h-80 overflow-y-auto" />
        )}
        <CheckList checks={preview.checks} />
        <Reveal of={failure ?? look.data}>
          {failure ? (
            <Refusal error={failure} />
          ) : (
            look.data && <OutcomeNotice name={name.trim()} outcome={look.data} />
          )}
        </Reveal>
      </DialogBody>
      <DialogFooter>
        <CancelButton className="mr-auto" pending={save.isPending} onClick={onBack}>
          Back
        </CancelButton>
        {preview.mayRun ? (
          <Button
            variant="primary"
            loading={save.isPending}
            disabledReason={preview.sql === '' ? 'Nothing would change.' : null}
            onClick={() => save.mutate()}
          >
            {isNew ? 'Create publication' : 'Save publication'}
          </Button>
        ) : (
          <Button variant="primary" loading={look.isPending} onClick={() => look.mutate()}>
            It has been run
          </Button>
        )}
      </DialogFooter>
    </>
  );
}

function focusOnArrival(element: HTMLElement | null): void {
  element?.focus();
}
