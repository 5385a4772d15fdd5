import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ActorName } from '@/components/access/actor-name';
import { Timestamp } from '@/components/status/time';
import { ButtonLink } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { channelsQuery } from '@/lib/client/alerts';
import { channelsAt, silencesAt, unroutedAt, type Place } from '@/lib/model/alerts/coverage';
import type { Routing } from '@/lib/model/alerts/routing';
import { describeCode, describeScope, type Silence } from '@/lib/model/alerts/silences';
import { CHECK_EVERY_MS } from '@/lib/model/alerts/tracking';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { listNames } from '@/lib/model/tables/table-list';
import { AlertNotices } from './alert-notices';
import { EndSilenceButton } from './silence-buttons';
import { useAlertStatus } from './use-alert-status';

/** More than these are told in one notice, so that they do not push the page itself off the screen. */
const MOST_SILENCE_NOTICES = 2;

const OPEN_ALERTS = (
  <ButtonLink size="sm" href="/settings/alerts">
    Open alerts
  </ButtonLink>
);

function SilenceNotice({ silence }: { silence: Silence }): ReactNode {
  const { code, by, reason, isActive, startsAt, endsAt } = silence;
  return (
    <Notice
      tone={isActive ? 'warning' : 'neutral'}
      title={
        <>
          {code === null ? 'Alerts' : `The alert “${describeCode(silence)}”`}{' '}
          {isActive ? (
            `${code === null ? 'are' : 'is'} silenced`
          ) : (
            <>
              will be silenced from <Timestamp at={startsAt} />
            </>
          )}{' '}
          until <Timestamp at={endsAt} />
        </>
      }
      subject={describeScope(silence)}
      action={<EndSilenceButton silence={silence} />}
    >
      <p>{reason}</p>
      <p className="text-xs">
        By <ActorName actor={by} /> {code === null && ' · Does not cover danger to the source'}
      </p>
    </Notice>
  );
}

function SilenceNotices({ silences }: { silences: Silence[] }): ReactNode {
  if (silences.length <= MOST_SILENCE_NOTICES)
    return silences.map((silence) => <SilenceNotice key={silence.id} silence={silence} />);
  const active = silences.filter(({ isActive }) => isActive);
  if (active.length <= MOST_SILENCE_NOTICES) return <SilenceNotices silences={active} />;
  return (
    <Notice tone="warning" title={`${active.length} silences are holding alerts back`} action={OPEN_ALERTS}>
      They concern {listNames([...new Set(active.map(describeScope))])}.
    </Notice>
  );
}

type Pipelines = Pick<PipelineSummary, 'id' | 'name' | 'sourceId'>[];

function describeUnrouted(of: Place | Pipelines, channels: Routing[]): string | null {
  if (Array.isArray(of)) {
    const missed = of.flatMap(({ id, name, sourceId }) => {
      const what = unroutedAt({ pipelineId: id, sourceId }, channels);
      return what ? { name, what } : [];
    });
    const what = missed.every((one) => one.what === 'alerts') ? 'alerts' : 'critical alerts';
    return missed.length === 0 ? null : `the ${what} of ${listNames(missed.map(({ name }) => name))}`;
  }
  const what = unroutedAt(of, channels);
  return what && ('code' in of ? 'this alert' : `this ${of.pipelineId === null ? 'source' : 'pipeline'}’s ${what}`);
}

/** Each reason for which nobody would be told of an alert of one place, or of a list of pipelines. */
export function PagingNotices({ of }: { of: Place | Pipelines }): ReactNode {
  const status = useAlertStatus();
  const { data: channels } = useQuery({ ...channelsQuery(), refetchInterval: CHECK_EVERY_MS });
  if (!status || !channels) return null;
  const isList = Array.isArray(of);
  // An installation with no channel at all is not reminded of that on every page, but only where an alert fires.
  const unrouted = (channels.length > 0 || 'code' in of) && describeUnrouted(of, channels);
  return (
    <>
      <AlertNotices
        status={{ ...status, heartbeat: null }}
        channels={isList ? channels : channelsAt(of, channels)}
        actionFor={() => OPEN_ALERTS}
      />
      <SilenceNotices
        silences={isList ? status.silences.filter(({ isActive }) => isActive) : silencesAt(of, status.silences)}
      />
      {unrouted && <Notice tone="neutral" title={`No channel takes ${unrouted}`} action={OPEN_ALERTS} />}
    </>
  );
}
