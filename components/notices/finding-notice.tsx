import type { ReactNode } from 'react';
import { SilenceButton } from '@/components/alerts/silence-buttons';
import { useAlertOf } from '@/components/alerts/use-alert-status';
import { IncidentLink } from '@/components/incidents/incident-link';
import { SentenceWithTables } from '@/components/tables/table-link';
import { Notice } from '@/components/ui/notice';
import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';
import { NextStep } from './failure-details';

/** The finding that reports the pipeline's own error, so that one trouble does not get two notices. */
export function findingOfError({ error, findings }: Pick<PipelineSummary, 'error' | 'findings'>): Finding | undefined {
  if (!error) return undefined;
  const coded = (wanted: string): Finding | undefined => findings.find(({ code }) => code === wanted);
  if (error.code === 'slot_lost') return coded('slot_lost');
  const ofSource = coded('source_unreachable') ?? coded('source_is_standby');
  return coded('pipeline_failed') ?? (error.code.startsWith('source_') ? ofSource : undefined);
}

/** Tells a pipeline's slots apart, as an alert's key does not. */
export function noticeKey({ code, sourceId, pipelineId, slot, replica }: Finding): string {
  return [code, sourceId, pipelineId, slot, replica].join(' ');
}

/** A message must also stand alone, in a log or an alert, and so may begin by repeating the title above it. */
export function withoutTitle(message: string, finding?: Finding): string {
  return finding && message.startsWith(`${finding.title}. `) ? message.slice(finding.title.length + 2) : message;
}

interface FindingNoticeProps {
  finding: Finding;
  /** The name of what it concerns, on a page that lists several. */
  subject?: string;
  action?: ReactNode;
  /** A fuller account, in place of the finding's evidence and next step. */
  children?: ReactNode;
}

export function FindingNotice({ finding, subject, action, children }: FindingNoticeProps): ReactNode {
  const severity = SEVERITY_LABELS[finding.severity];
  const alert = useAlertOf(finding);
  return (
    <Notice
      tone={severity.tone}
      subject={subject}
      titleLink={<IncidentLink finding={finding} />}
      action={
        (alert ?? action) && (
          <>
            {action}
            {alert && <SilenceButton alert={alert} />}
          </>
        )
      }
      title={
        <>
          <span className="sr-only">{severity.label}: </span>
          {finding.title}
        </>
      }
    >
      {children ?? (
        <>
          <p>
            <SentenceWithTables
              text={withoutTitle(finding.message, finding)}
              tables={finding.pipelineId === null ? [] : finding.tables}
              pipelineId={finding.pipelineId ?? undefined}
            />
          </p>
          <NextStep>{finding.nextStep}</NextStep>
        </>
      )}
    </Notice>
  );
}
