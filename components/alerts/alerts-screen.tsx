'use client';

import { useQuery } from '@tanstack/react-query';
import { Bell, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { NoticeArea, Page, PageHeader, Section } from '@/components/shell/page-layout';
import { StaleNotice } from '@/components/status/stale-notice';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { useRoleReason } from '@/lib/client/actor';
import { alertStatusQuery, channelsQuery, thresholdsQuery } from '@/lib/client/alerts';
import type { AlertChannel } from '@/lib/model/alerts/channels';
import { AlertNotices } from './alert-notices';
import { ChannelDialog } from './channel-dialog';
import { ChannelList } from './channel-list';
import { DeliveriesSection } from './deliveries-section';
import { HeartbeatSection } from './heartbeat-section';
import { MuteMenu } from './mute-menu';
import { OpenAlerts } from './open-alerts';
import { SilenceButton } from './silence-buttons';
import { SilencesSection } from './silences-section';
import { ThresholdsSection } from './thresholds-section';

export function AlertsScreen(): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const query = useQuery(alertStatusQuery());
  const { data: channels = [] } = useQuery(channelsQuery());
  const { data: thresholds } = useQuery(thresholdsQuery());
  const [edited, setEdited] = useState<AlertChannel | 'new' | null>(null);
  const status = query.data;
  const hasChannels = channels.length > 0;

  const addButton = (
    <Button variant="primary" icon={<Plus />} disabledReason={needsAdmin} onClick={() => setEdited('new')}>
      Add channel
    </Button>
  );
  return (
    <Page width="narrow">
      <PageHeader
        title="Alerts"
        description="One message when a finding fires, worsens or resolves."
        actions={
          hasChannels && (
            <>
              <SilenceButton size="md" />
              <MuteMenu />
              {addButton}
            </>
          )
        }
      />
      <NoticeArea>
        <StaleNotice query={query} />
        {status && (
          <AlertNotices
            status={status}
            channels={channels}
            actionFor={(channel) => (
              <Button size="sm" disabledReason={needsAdmin} onClick={() => setEdited(channel)}>
                Edit channel
              </Button>
            )}
          />
        )}
      </NoticeArea>
      {status && hasChannels && status.open.length > 0 && <OpenAlerts alerts={status.open} />}
      {status && status.silences.length > 0 && <SilencesSection silences={status.silences} />}
      <Section title="Channels">
        <Card>
          {hasChannels ? (
            <ChannelList channels={channels} isMuted={Boolean(status?.mute)} onEdit={setEdited} />
          ) : (
            <EmptyState icon={<Bell />} title="No channels yet" action={addButton}>
              Add Slack, e-mail, PagerDuty or a webhook to hear of a slot at risk or a failing pipeline when nobody has
              this page open.
            </EmptyState>
          )}
        </Card>
      </Section>
      {hasChannels && <DeliveriesSection />}
      {status && <HeartbeatSection heartbeat={status.heartbeat} />}
      {thresholds && <ThresholdsSection thresholds={thresholds} />}
      {edited && <ChannelDialog channel={edited === 'new' ? undefined : edited} onClose={() => setEdited(null)} />}
    </Page>
  );
}
