import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Disclosure } from '@/components/ui/details';
import { Field } from '@/components/ui/field';
import { Input } from '@/components/ui/input';
import { Notice } from '@/components/ui/notice';
import { Select, type SelectOption } from '@/components/ui/select';
import { createSilence } from '@/lib/client/alerts';
import { fieldError } from '@/lib/client/api-error';
import { pipelinesQuery } from '@/lib/client/pipelines';
import { sourcesQuery } from '@/lib/client/sources';
import { useAction } from '@/lib/client/use-action';
import type { OpenAlert } from '@/lib/model/alerts/api';
import { ALERT_CODES, DANGER_CODES, isDangerToSource } from '@/lib/model/alerts/codes';
import { describeCode } from '@/lib/model/alerts/silences';
import { SPANS } from './mute-menu';

const ALL = 'all';
const CODE_OPTIONS = [
  { value: ALL, label: describeCode({ code: null }) },
  ...Object.entries(ALERT_CODES).map(([value, label]) => ({
    ...{ value, label },
    detail: isDangerToSource(value) ? 'Danger' : undefined,
  })),
];
const SPAN_OPTIONS = Object.entries(SPANS).map(([label, minutes]) => ({ value: String(minutes), label }));
const START_OPTIONS = [
  { value: 'now', label: 'Now' },
  { value: 'later', label: 'Later' },
];

/** Each value is the request's field and the ID. An alert offers only the scopes that hold it, narrowest first. */
function useScopes(alert: OpenAlert | undefined): SelectOption<string>[] {
  const { data: allPipelines = [] } = useQuery({ ...pipelinesQuery(), enabled: !alert });
  const { data: allSources = [] } = useQuery({ ...sourcesQuery(), enabled: !alert });
  const pipelines = alert ? [{ id: alert.pipelineId, name: alert.pipeline }] : allPipelines;
  const sources = alert ? [{ id: alert.sourceId, name: alert.source }] : allSources;
  return [
    ...pipelines.flatMap(({ id, name }) => (id ? { value: `pipelineId ${id}`, label: `Pipeline ${name ?? id}` } : [])),
    ...sources.map(({ id, name }) => ({ value: `sourceId ${id}`, label: `Source ${name ?? id}, with its pipelines` })),
    { value: ALL, label: 'Every pipeline and source' },
  ];
}

function WhatGetsThrough({ code }: { code: string }): ReactNode {
  if (isDangerToSource(code))
    return (
      <Notice tone="warning" title="This alert tells of danger to the source">
        Nobody will be told of it while the silence lasts, even if it gets worse.
      </Notice>
    );
  return (
    <Disclosure summary="Danger to the source still gets through">
      <ul className="text-muted grid gap-x-4 pl-4.5 text-xs leading-5 sm:grid-cols-2">
        {Object.values(DANGER_CODES).map((label) => (
          <li key={label}>{label}</li>
        ))}
      </ul>
    </Disclosure>
  );
}

/** With an alert, it starts out as narrow as a silence of that alert can be. */
export function SilenceDialog({ alert, onClose }: { alert?: OpenAlert; onClose: () => void }): ReactNode {
  const scopes = useScopes(alert);
  const [form, setForm] = useState({
    scope: alert ? (scopes[0]?.value ?? '') : '',
    code: alert?.code ?? ALL,
    minutes: String(SPANS['2 hours']),
    start: 'now',
    startsAt: '',
    reason: '',
  });
  const [wasTried, setWasTried] = useState(false);
  const save = useAction(createSilence, {
    onSuccess({ isActive }) {
      toast(isActive ? `Silenced ${alert ? 'the alert' : 'alerts'}` : 'Scheduled the silence');
      onClose();
    },
  });
  const change = (name: keyof typeof form) => (value: string) => {
    setForm({ ...form, [name]: value });
    if (save.isError) save.reset();
  };

  const { scope, code, minutes, start, reason } = form;
  const startsAt = start === 'later' ? new Date(form.startsAt) : undefined;
  const [lacksScope, lacksStart] = [scope === '', Number.isNaN(startsAt?.getTime())];
  function confirm(): void {
    setWasTried(true);
    if (lacksScope || lacksStart) return;
    const [field = '', id] = scope.split(' ');
    save.mutate({
      ...(id && { [field]: id }),
      ...(code !== ALL && { code }),
      ...{ minutes: Number(minutes), reason, startsAt: startsAt?.toISOString() },
    });
  }

  const [reasonError, startError] = [fieldError(save.error, 'reason'), fieldError(save.error, 'startsAt')];
  const codeError = fieldError(save.error, 'code');
  return (
    <ConfirmDialog
      verb={alert ? 'Silence alert' : 'Silence alerts'}
      description="Whatever still fires when the silence ends is sent then."
      hasEdits={reason !== ''}
      onConfirm={confirm}
      onClose={onClose}
      pending={save.isPending}
      error={(reasonError ?? codeError ?? startError) ? null : save.error}
    >
      <Field label="Reason" error={reasonError} description="Shown with your name to everyone who can sign in.">
        <Input
          placeholder="Upgrading the warehouse"
          autoComplete="off"
          value={reason}
          onChange={({ target }) => change('reason')(target.value)}
        />
      </Field>
      <Field label="Scope" error={wasTried && lacksScope ? 'Choose whose alerts to silence.' : undefined}>
        <Select
          placeholder="Choose a pipeline or a source"
          options={scopes}
          value={scope}
          onValueChange={change('scope')}
        />
      </Field>
      <Field label="Alerts" error={codeError}>
        <Select options={CODE_OPTIONS} value={code} onValueChange={change('code')} />
      </Field>
      <div className="grid grid-cols-2 gap-4">
        <Field label="Starts">
          <Select options={START_OPTIONS} value={start} onValueChange={change('start')} />
        </Field>
        <Field label="Lasts">
          <Select options={SPAN_OPTIONS} value={minutes} onValueChange={change('minutes')} />
        </Field>
      </div>
      {startsAt && (
        <Field
          label="Start time"
          description={`In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
          error={wasTried && lacksStart ? 'Enter a date and a time.' : startError}
        >
          <Input
            type="datetime-local"
            value={form.startsAt}
            onChange={({ target }) => change('startsAt')(target.value)}
          />
        </Field>
      )}
      <WhatGetsThrough code={code} />
    </ConfirmDialog>
  );
}
