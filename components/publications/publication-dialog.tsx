import { useMutation, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { ReadFailure } from '@/components/notices/read-failure';
import { CheckList, isBlocking } from '@/components/pipelines/form/check-list';
import { Button } from '@/components/ui/button';
import { Dialog, DialogBody, DialogFooter, useHasEdits } from '@/components/ui/dialog';
import { Form } from '@/components/ui/form';
import { ErrorNotice } from '@/components/ui/notice';
import { Reveal } from '@/components/ui/reveal';
import { Skeleton } from '@/components/ui/skeleton';
import { fieldError } from '@/lib/client/api-error';
import { previewPublication, publicationDefinitionQuery } from '@/lib/client/publications';
import { sourceTablesQuery } from '@/lib/client/sources';
import { useIsActing } from '@/lib/client/use-action';
import type { CreatePublicationRequest, PublicationDefinition } from '@/lib/model/publications/api';
import type { Publication, SourceTable } from '@/lib/model/sources/api';
import { PublicationBuilder } from './publication-builder';
import { draftErrors, publicationDraft, publicationRequest } from './publication-draft';
import { PublicationReview } from './publication-review';

interface PublicationDialogProps {
  sourceId: string;
  /** The publication to change; without one, a new one is made. */
  name?: string;
  /** A new one begins with every table selected that can be published safely. */
  startsWithAllTables: boolean;
  takenNames: string[];
  onSaved: (publication: Publication) => void;
  onClose: () => void;
}

interface FormProps extends PublicationDialogProps {
  tables: SourceTable[];
  stored: PublicationDefinition | undefined;
}

function PublicationForm(props: FormProps): ReactNode {
  const { sourceId, startsWithAllTables, takenNames, tables, stored: latest, onSaved, onClose } = props;
  const [untouched] = useState(() =>
    publicationDraft(latest, takenNames, startsWithAllTables ? tables.filter((table) => table.hasReplicaIdentity) : []),
  );
  const [draft, setDraft] = useState(untouched);
  useHasEdits(JSON.stringify(draft) !== JSON.stringify(untouched));
  // A later reading must not pass for what the form started from.
  const [stored] = useState(latest);
  const [wasSubmitted, setSubmitted] = useState(false);
  const preview = useMutation({
    mutationFn: (request: CreatePublicationRequest) =>
      previewPublication(sourceId, { ...request, action: stored ? 'update' : 'create' }),
  });
  const blocking = preview.data?.checks.filter(isBlocking) ?? [];

  const errors = draftErrors(draft, stored);
  const nameError = fieldError(preview.error, 'name');
  const failure = nameError ? null : preview.error;
  const isReviewing = preview.isSuccess && blocking.length === 0;
  const general = blocking.filter(({ at }) => !at);

  function review(): void {
    setSubmitted(true);
    if (!Object.values(errors).some(Boolean)) preview.mutate(publicationRequest(draft));
  }

  // The form stays, hidden, so that going back finds it as it was, and a click beside the dialog does not close it.
  return (
    <>
      <Form onSubmit={review} hidden={isReviewing}>
        <DialogBody>
          <PublicationBuilder
            sourceId={sourceId}
            tables={tables}
            stored={stored}
            draft={draft}
            errors={wasSubmitted ? { ...errors, name: errors.name ?? nameError } : {}}
            checks={blocking}
            onChange={(change) => {
              setDraft({ ...draft, ...change });
              // An answer on its way is about the draft as it was. One that has come stays, to be worked through.
              if (preview.isPending || preview.isError) preview.reset();
            }}
          />
          <Reveal of={failure ?? general[0]}>
            {failure ? (
              <ErrorNotice error={failure} />
            ) : (
              <div role="alert">
                <CheckList checks={general} />
              </div>
            )}
          </Reveal>
        </DialogBody>
        <DialogFooter>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" loading={preview.isPending}>
            Review SQL
          </Button>
        </DialogFooter>
      </Form>
      {isReviewing && (
        <PublicationReview
          sourceId={sourceId}
          stored={stored}
          request={preview.variables}
          preview={preview.data}
          onBack={preview.reset}
          onSaved={(publication) => {
            onSaved(publication);
            onClose();
          }}
        />
      )}
    </>
  );
}

function LoadedForm(props: PublicationDialogProps): ReactNode {
  const { sourceId, name } = props;
  const tables = useQuery(sourceTablesQuery(sourceId));
  const stored = useQuery({ ...publicationDefinitionQuery(sourceId, name ?? ''), enabled: name !== undefined });
  if (tables.data && (name === undefined || stored.data)) {
    return <PublicationForm {...props} tables={tables.data} stored={stored.data} />;
  }
  const failed = [tables, stored].find(({ error }) => error);
  return <DialogBody>{failed ? <ReadFailure query={failed} /> : <Skeleton className="h-96" />}</DialogBody>;
}

export function PublicationDialog(props: PublicationDialogProps): ReactNode {
  return (
    <Dialog
      onClose={props.onClose}
      pending={useIsActing()}
      size="lg"
      title={props.name === undefined ? 'Create a publication' : `Edit the publication ${props.name}`}
      description={
        props.name === undefined
          ? 'It tells Postgres which changes to send. You see its SQL before anything changes.'
          : 'A change applies to everything that reads it. You see the SQL first.'
      }
    >
      <LoadedForm {...props} />
    </Dialog>
  );
}
