import { Link2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { CreatorName } from '@/components/access/actor-name';
import { RelativeTime } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { ErrorNotice } from '@/components/ui/notice';
import { Select } from '@/components/ui/select';
import { useRoleReason } from '@/lib/client/actor';
import { fieldError } from '@/lib/client/api-error';
import { confirmShare, createShare, revokeShare } from '@/lib/client/support';
import { useAction } from '@/lib/client/use-action';
import type { Share } from '@/lib/model/support/api';

const LIFETIMES_IN_HOURS = [
  { value: '1', label: 'Expires in 1 hour' },
  { value: '24', label: 'Expires in 1 day' },
  { value: '168', label: 'Expires in 7 days' },
  { value: '720', label: 'Expires in 30 days' },
];

function RestoredLink({ pipelineId, share }: { pipelineId: string; share: Share }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const confirm = useAction(() => confirmShare(pipelineId, share.id), {
    onSuccess: () => toast('Confirmed the support link'),
  });
  return (
    <>
      <div className="flex items-center justify-between gap-3">
        <div className="text-faint grid justify-items-start gap-1 text-xs leading-4.5">
          <Badge tone="warning">Disabled</Badge>
          It came from a backup, and may have been revoked since. It works again once an admin confirms it.
        </div>
        <Button size="sm" disabledReason={needsAdmin} loading={confirm.isPending} onClick={() => confirm.mutate()}>
          Confirm
        </Button>
      </div>
      {confirm.error && <ErrorNotice error={confirm.error} />}
    </>
  );
}

function SupportLink({ pipelineId, share, url }: { pipelineId: string; share: Share; url?: string }): ReactNode {
  const needsOperator = useRoleReason('operator');
  const revoke = useAction(() => revokeShare(pipelineId, share.id), {
    onSuccess: () => toast('Revoked the support link'),
  });
  return (
    <li className="grid gap-2 px-3 py-2">
      <div className="flex items-center justify-between gap-3">
        <p className="text-faint min-w-0 text-xs leading-4.5 wrap-anywhere">
          <span className="text-foreground block text-sm">{share.label ?? 'Unlabelled link'}</span>
          Expires <RelativeTime future at={share.expiresAt} /> · Created <RelativeTime at={share.createdAt} /> by{' '}
          <CreatorName creator={share.creator} createdBy={share.createdBy} />
        </p>
        <Button size="sm" disabledReason={needsOperator} loading={revoke.isPending} onClick={() => revoke.mutate()}>
          Revoke
        </Button>
      </div>
      {share.needsConfirmation && <RestoredLink pipelineId={pipelineId} share={share} />}
      {url && (
        <div className="grid gap-1.5 pb-1">
          <CodeBlock code={url} copyLabel="Copy support link" />
          <p className="text-faint text-xs">Copy it now. It is not shown again.</p>
        </div>
      )}
      {revoke.error && <ErrorNotice error={revoke.error} />}
    </li>
  );
}

interface SupportLinksProps {
  pipelineId: string;
  shares: Share[];
  leads: boolean;
  /** A path below the link, at which a new one opens. */
  opensOn?: string;
}

export function SupportLinks({ pipelineId, shares, leads, opensOn = '' }: SupportLinksProps): ReactNode {
  const needsOperator = useRoleReason('operator');
  const [label, setLabel] = useState('');
  const [hours, setHours] = useState('168');
  const [urls, setUrls] = useState<Record<string, string>>({});
  const create = useAction(() => createShare(pipelineId, { label, expiresInHours: Number(hours) }), {
    onSuccess({ id, url }) {
      setUrls((known) => ({ ...known, [id]: url + opensOn }));
      setLabel('');
    },
  });
  const labelError = fieldError(create.error, 'label');
  return (
    <>
      <Form className="flex flex-wrap gap-2" onSubmit={() => create.mutate()}>
        {!needsOperator && (
          <Field optional label="Label" error={labelError} className="w-full">
            <Input
              autoComplete="off"
              maxLength={100}
              placeholder="Who it is for, or a ticket’s number"
              value={label}
              onChange={(event) => setLabel(event.target.value)}
            />
          </Field>
        )}
        <Select
          aria-label="Lifetime"
          className="w-38"
          options={LIFETIMES_IN_HOURS}
          value={hours}
          onValueChange={setHours}
        />
        <Button
          type="submit"
          variant={leads ? 'primary' : 'default'}
          icon={<Link2 />}
          disabledReason={needsOperator}
          loading={create.isPending}
        >
          Create support link
        </Button>
      </Form>
      {create.error && !labelError && <ErrorNotice error={create.error} />}
      {shares.length > 0 && (
        <ul aria-label="Support links" className="divide-y rounded-md border">
          {shares.map((share) => (
            <SupportLink key={share.id} pipelineId={pipelineId} share={share} url={urls[share.id]} />
          ))}
        </ul>
      )}
    </>
  );
}
